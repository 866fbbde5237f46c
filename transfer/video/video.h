#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::transfer {

using Colour = std::array<uint8_t, 3>;

// sRGB, row by row from the top. Both sides are even.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<Colour> pixels;
};

inline constexpr int kFramesPerSecond = 25;

// Makes a file's bytes from at least one frame, all of one size.
class VideoEncoder {
 public:
  virtual ~VideoEncoder() = default;
  virtual absl::Status Add(const Image& frame) = 0;
  virtual std::string Finish() = 0;
};

std::unique_ptr<VideoEncoder> MakeGifEncoder();
// H.264.
std::unique_ptr<VideoEncoder> MakeMp4Encoder();

}  // namespace landfall::transfer
