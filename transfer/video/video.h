#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::transfer {

using Colour = std::array<uint8_t, 3>;

// An sRGB image, row by row from the top. The width and the height are even.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<Colour> pixels;
};

inline constexpr int kFramesPerSecond = 25;

// Encodes frames into the bytes of a video file. It needs at least one frame, and all frames must
// have the same size.
class VideoEncoder {
 public:
  virtual ~VideoEncoder() = default;
  virtual absl::Status Add(const Image& frame) = 0;
  virtual std::string Finish() = 0;
};

std::unique_ptr<VideoEncoder> MakeGifEncoder();
// Encodes H.264 in an MP4 container.
std::unique_ptr<VideoEncoder> MakeMp4Encoder();

}  // namespace landfall::transfer
