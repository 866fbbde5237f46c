// The shapes of the small networks that stand before an actor's layers.
#pragma once

#include <cstdint>
#include <vector>

namespace landfall::policy {

// Row by row from the top, with each pixel's channels together.
struct ImageShape {
  int height = 0;
  int width = 0;
  int channels = 0;

  [[nodiscard]] int pixels() const { return height * width; }
  [[nodiscard]] int size() const { return pixels() * channels; }

  bool operator==(const ImageShape&) const = default;
};

// Without padding. Its weights are [channels, the values of a window].
struct Convolution {
  int channels = 0;
  // The side of the window; 0 takes the whole image, as a dense layer does.
  int kernel = 0;
  int stride = 1;

  [[nodiscard]] ImageShape WindowIn(const ImageShape& image) const {
    return kernel == 0 ? image : ImageShape{kernel, kernel, image.channels};
  }
  [[nodiscard]] ImageShape OutputFor(const ImageShape& image) const {
    const ImageShape window = WindowIn(image);
    return {(image.height - window.height) / stride + 1, (image.width - window.width) / stride + 1,
            channels};
  }

  bool operator==(const Convolution&) const = default;
};

// Makes a few features of many inputs, with ELU between its layers. Inputs that are no image count
// as one pixel.
struct Encoder {
  int first_input = 0;
  ImageShape image;
  // The last takes the whole image.
  std::vector<Convolution> layers;

  // Calls visit(layer, the image that it reads) in order.
  template <typename Visit>
  void ForEachLayer(const Visit& visit) const {
    ImageShape input = image;
    for (const Convolution& layer : layers) {
      visit(layer, input);
      input = layer.OutputFor(input);
    }
  }

  bool operator==(const Encoder&) const = default;
};

// An actor's features are its inputs, less some at either end, and then each encoder's outputs.
struct Encoding {
  // The pixels, which come first. No critic reads them either.
  int leading = 0;
  // What a teacher knows only through its latent.
  int trailing = 0;
  std::vector<Encoder> encoders;

  [[nodiscard]] int DirectSize(int inputs) const { return inputs - leading - trailing; }
  [[nodiscard]] int FeatureSize(int inputs) const {
    int size = DirectSize(inputs);
    for (const Encoder& encoder : encoders) size += encoder.layers.back().channels;
    return size;
  }

  bool operator==(const Encoding&) const = default;
};

}  // namespace landfall::policy
