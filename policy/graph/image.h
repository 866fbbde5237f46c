#pragma once

namespace landfall::policy {

// An image is stored row by row from the top, with each pixel's channels together.
struct ImageShape {
  int height = 0;
  int width = 0;
  int channels = 0;

  [[nodiscard]] int pixels() const { return height * width; }
  [[nodiscard]] int size() const { return pixels() * channels; }

  bool operator==(const ImageShape&) const = default;
};

// A square convolution without padding. Its weights are [channels, the values of a window].
struct Convolution {
  int channels = 0;
  int kernel = 0;
  int stride = 1;

  [[nodiscard]] ImageShape WindowIn(const ImageShape& image) const {
    return {kernel, kernel, image.channels};
  }
  [[nodiscard]] ImageShape OutputFor(const ImageShape& image) const {
    return {(image.height - kernel) / stride + 1, (image.width - kernel) / stride + 1, channels};
  }

  bool operator==(const Convolution&) const = default;
};

}  // namespace landfall::policy
