#include "common/png/png.h"

#include <lodepng.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::png {

absl::StatusOr<Image> Decode(std::string_view file, Layout layout, Sides sides) {
  const auto damaged = [](unsigned code) {
    return absl::InvalidArgumentError(
        absl::StrCat("is not a PNG image: ", lodepng_error_text(code)));
  };
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  Image image;
  lodepng::State state;
  if (const unsigned code =
          lodepng_inspect(&image.width, &image.height, &state, bytes, file.size()))
    return damaged(code);
  const auto [shorter, longer] = std::minmax(image.width, image.height);
  if (shorter < sides.least || longer > sides.most) {
    return absl::InvalidArgumentError(absl::StrCat("has ", image.width, " by ", image.height,
                                                   " pixels; each side must have ", sides.least,
                                                   " to ", WithCommas(sides.most)));
  }
  const LodePNGColorMode& stored = state.info_png.color;
  if (layout == Layout::kStoredGrey16 && (stored.colortype != LCT_GREY || stored.bitdepth != 16))
    return absl::InvalidArgumentError(
        "must be greyscale with 16 bits, as a sensor saves its raw values, and not a "
        "visualisation of them");
  state.info_raw = layout == Layout::kRgb8     ? lodepng_color_mode_make(LCT_RGB, 8)
                   : layout == Layout::kRgba16 ? lodepng_color_mode_make(LCT_RGBA, 16)
                                               : lodepng_color_mode_make(LCT_GREY, 16);
  // A pixel has at most 8 bytes, and each row of each interlaced pass has one more.
  state.decoder.zlibsettings.max_output_size = size_t{10} * image.width * image.height + 64;
  if (const unsigned code =
          lodepng::decode(image.bytes, image.width, image.height, state, bytes, file.size()))
    return damaged(code);
  return image;
}

}  // namespace landfall::png
