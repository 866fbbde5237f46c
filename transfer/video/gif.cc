#include <gif_lib.h>
#include <algorithm>
#include <numeric>
#include <utility>

#include "transfer/video/video.h"

namespace landfall::transfer {
namespace {

constexpr int kColours = 256;
// Colours are quantised to 6 bits a channel, which gives this many cells.
constexpr int kCells = 1 << 18;

int CellOf(const Colour& colour) {
  return (colour[0] >> 2) << 12 | (colour[1] >> 2) << 6 | colour[2] >> 2;
}

GifColorType PaletteColourOf(int cell) {
  const auto channel = [cell](int shift) {
    return static_cast<GifByteType>((cell >> shift & 63) << 2 | 2);
  };
  return {channel(12), channel(6), channel(0)};
}

// The frame's commonest colours, and a coarse colour cube for colours that appear in later frames.
std::vector<GifColorType> PaletteOf(const Image& frame) {
  std::vector<int> counts(kCells);
  for (const Colour& pixel : frame.pixels) ++counts[CellOf(pixel)];
  std::vector<int> cells(kCells);
  std::iota(cells.begin(), cells.end(), 0);
  std::ranges::stable_sort(cells, std::greater(), [&counts](int cell) { return counts[cell]; });
  std::vector<GifColorType> palette(kColours);
  for (int i = 0; i < kColours; ++i)
    palette[i] = PaletteColourOf(
        i < 64 ? (i >> 4) * 21 << 12 | (i >> 2 & 3) * 21 << 6 | (i & 3) * 21 : cells[i - 64]);
  return palette;
}

class GifEncoder final : public VideoEncoder {
 public:
  ~GifEncoder() override { Close(); }

  absl::Status Add(const Image& frame) override {
    if (file_ == nullptr && !Begin(frame)) return absl::InternalError("cannot begin a GIF");
    std::vector<GifPixelType> indices(frame.pixels.size());
    std::ranges::transform(frame.pixels, indices.begin(),
                           [this](const Colour& pixel) { return Nearest(CellOf(pixel)); });
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, 100 / kFramesPerSecond,
                                       NO_TRANSPARENT_COLOR};
    std::array<GifByteType, 4> block{};
    EGifGCBToExtension(&control, block.data());
    const bool written =
        EGifPutExtension(file_, GRAPHICS_EXT_FUNC_CODE, block.size(), block.data()) == GIF_OK &&
        EGifPutImageDesc(file_, 0, 0, frame.width, frame.height, false, nullptr) == GIF_OK &&
        EGifPutLine(file_, indices.data(), static_cast<int>(indices.size())) == GIF_OK;
    return written ? absl::OkStatus() : absl::InternalError("cannot add a frame to the GIF");
  }

  std::string Finish() override {
    Close();
    return std::move(bytes_);
  }

 private:
  bool Begin(const Image& frame) {
    const auto append = [](GifFileType* file, const GifByteType* bytes, int count) {
      static_cast<std::string*>(file->UserData)->append(bytes, bytes + count);
      return count;
    };
    file_ = EGifOpen(&bytes_, append, nullptr);
    if (file_ == nullptr) return false;
    palette_ = PaletteOf(frame);
    const ColorMapObject map{kColours, 8, false, palette_.data()};
    EGifSetGifVersion(file_, true);
    constexpr std::array<uint8_t, 3> kLoopForever = {1, 0, 0};
    return EGifPutScreenDesc(file_, frame.width, frame.height, 8, 0, &map) == GIF_OK &&
           EGifPutExtensionLeader(file_, APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
           EGifPutExtensionBlock(file_, 11, "NETSCAPE2.0") == GIF_OK &&
           EGifPutExtensionBlock(file_, kLoopForever.size(), kLoopForever.data()) == GIF_OK &&
           EGifPutExtensionTrailer(file_) == GIF_OK;
  }

  GifPixelType Nearest(int cell) {
    if (nearest_[cell] < 0) {
      const GifColorType wanted = PaletteColourOf(cell);
      const auto distance = [&wanted](const GifColorType& colour) {
        return std::abs(colour.Red - wanted.Red) + std::abs(colour.Green - wanted.Green) +
               std::abs(colour.Blue - wanted.Blue);
      };
      nearest_[cell] =
          static_cast<int>(std::ranges::min_element(palette_, {}, distance) - palette_.begin());
    }
    return static_cast<GifPixelType>(nearest_[cell]);
  }

  void Close() {
    if (file_ != nullptr) EGifCloseFile(std::exchange(file_, nullptr), nullptr);
  }

  GifFileType* file_ = nullptr;
  std::string bytes_;
  std::vector<GifColorType> palette_;
  // The nearest palette index for each cell, or -1 if it has not been computed yet.
  std::vector<int> nearest_ = std::vector(kCells, -1);
};

}  // namespace

std::unique_ptr<VideoEncoder> MakeGifEncoder() { return std::make_unique<GifEncoder>(); }

}  // namespace landfall::transfer
