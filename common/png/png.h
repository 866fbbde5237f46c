#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::png {

enum class Layout : uint8_t {
  kRgb8,
  kRgba16,
  // Any other kind of file is refused, since converting it would make up a measurement.
  kStoredGrey16,
};

struct Image {
  // The level of one channel of one pixel, in a layout of 16 bits. `index` counts channels.
  [[nodiscard]] int Level16(size_t index) const {
    return 256 * bytes[2 * index] + bytes[2 * index + 1];
  }

  unsigned width = 0;
  unsigned height = 0;
  // Row by row from the top.
  std::vector<unsigned char> bytes;
};

// The pixels that each side of an image may have.
struct Sides {
  unsigned least;
  unsigned most;
};

// The size is checked before anything is decompressed. An error is InvalidArgument, and its message
// continues a sentence that starts with the file's name.
absl::StatusOr<Image> Decode(std::string_view file, Layout layout, Sides sides);

}  // namespace landfall::png
