#include "task/compile/encoding.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/config/key_error.h"
#include "policy/controller/observer.h"

namespace landfall::task {
namespace {

// Of the hidden layer on the way to a teacher's latent.
constexpr int kLatentEncoderWidth = 64;

}  // namespace

std::vector<policy::ImageShape> ImagesOf(const policy::ControllerSpec& controller) {
  std::vector<policy::ImageShape> images;
  for (const policy::FeatureSpec& feature : controller.features) {
    if (feature.kind != policy::FeatureSpec::Kind::kInput ||
        controller.inputs[feature.input].image.channels == 0)
      break;
    images.resize(images.size() + feature.frames, controller.inputs[feature.input].image);
  }
  return images;
}

absl::Status CheckConvolutions(const proto::Network& network,
                               const policy::ControllerSpec& controller) {
  for (const policy::Encoder& encoder : ActorsEncoding(network, controller).encoders) {
    policy::ImageShape image = encoder.image;
    for (int i = 0; i < network.convolutions_size(); ++i) {
      const policy::Convolution& layer = encoder.layers[i];
      if (layer.kernel > std::min(image.height, image.width)) {
        return (config::KeyPath{"network", "convolutions"} / i / "kernel")
            .Error(absl::StrCat(layer.kernel, " is larger than the image, which has ", image.width,
                                " by ", image.height,
                                " pixels left by then; give the camera more, or use fewer layers"));
      }
      image = layer.OutputFor(image);
    }
  }
  return absl::OkStatus();
}

policy::Encoding ActorsEncoding(const proto::Network& network,
                                const policy::ControllerSpec& controller) {
  std::vector<policy::Convolution> layers;
  for (const proto::Convolution& layer : network.convolutions())
    layers.emplace_back(layer.channels(), layer.kernel(), layer.stride());
  layers.push_back({.channels = network.image_features()});
  policy::Encoding encoding;
  for (const policy::ImageShape& image : ImagesOf(controller)) {
    encoding.encoders.push_back({encoding.leading, image, layers});
    encoding.leading += image.size();
  }
  return encoding;
}

policy::Encoding TeachersEncoding(const proto::Teacher& teacher,
                                  const policy::ControllerSpec& controller, int observations) {
  policy::Encoding encoding{.leading = ActorsEncoding({}, controller).leading};
  if (teacher.latent() == 0) return encoding;
  const int measured = policy::Observer(controller).observation_size();
  encoding.trailing = observations - measured;
  encoding.encoders.push_back(
      {measured,
       {1, 1, encoding.trailing},
       {{.channels = kLatentEncoderWidth}, {.channels = teacher.latent()}}});
  return encoding;
}

}  // namespace landfall::task
