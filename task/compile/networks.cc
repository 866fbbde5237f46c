#include "task/compile/networks.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/config/key_error.h"
#include "policy/controller/features.h"
#include "policy/network/layers.h"
#include "policy/network/network.h"

namespace landfall::task {
namespace {

using policy::Activation;
using policy::graph::Value;
using Widths = google::protobuf::RepeatedField<int32_t>;

// The width of the hidden layer in the encoder of a teacher's latent.
constexpr int kLatentEncoderWidth = 64;

Activation ActivationOf(const proto::Network& network) {
  if (network.activation() == "relu") return Activation::kRelu;
  if (network.activation() == "silu") return Activation::kSilu;
  return network.activation() == "tanh" ? Activation::kTanh : Activation::kElu;
}

Activation OutputOf(const proto::Network& network) {
  return network.output() == "tanh" ? Activation::kTanh : Activation::kNone;
}

// Layer normalisation (Ba, Kiros and Hinton, 2016). The parameter holds the gain minus 1, so that
// it can be initialised to 0.
Value LayerNorm(const std::string& name, const Value& values) {
  const float share = 1.0F / static_cast<float>(values.width);
  const Value centred = values - Sum(values) * share;
  const Value standard = centred / Sqrt(Sum(centred * centred) * share + 1e-5F);
  const Value scaled = standard * (policy::Parameter(name + ".gain", values, values.width) + 1);
  return scaled + policy::Parameter(name + ".shift", values, values.width);
}

// Ends a network with its hidden layers and an output layer, whose activation is `last`.
policy::graph::Graph FinishWithLayers(const std::string& name, const proto::Network& network,
                                      Value values, const Widths& widths, int outputs,
                                      Activation last = Activation::kNone) {
  const Activation activation = ActivationOf(network);
  for (int i = 0; i < widths.size(); ++i) {
    const std::string layer = absl::StrCat(name, ".", i);
    values = network.layer_norm()
                 ? Activate(LayerNorm(layer + ".norm", policy::Dense(layer, values, widths[i])),
                            activation)
                 : policy::Dense(layer, values, widths[i], activation);
  }
  values.builder->Write(
      policy::kNetworkOutput, 0,
      policy::Dense(absl::StrCat(name, ".", widths.size()), values, outputs, last));
  return values.builder->Finish();
}

Value EncodeImage(const std::string& name, const proto::Network& network, Value values,
                  policy::ImageShape image) {
  int number = 0;
  for (const proto::Convolution& wanted : network.convolutions()) {
    const policy::Convolution layer{wanted.channels(), wanted.kernel(), wanted.stride()};
    values = policy::Convolve(absl::StrCat(name, ".", number++), values, image, layer,
                              ActivationOf(network));
    image = layer.OutputFor(image);
  }
  return policy::Dense(absl::StrCat(name, ".", number), values, network.image_features());
}

// The inputs from `first` up to `end`, or no value if there are none.
Value InputsBetween(int first, int end, policy::graph::Builder& builder) {
  return first < end ? builder.Read(policy::kNetworkInput, first, end - first) : Value();
}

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

int PixelInputs(const policy::ControllerSpec& controller) {
  int pixels = 0;
  for (const policy::ImageShape& image : ImagesOf(controller)) pixels += image.size();
  return pixels;
}

absl::Status CheckConvolutions(const proto::Network& network,
                               const policy::ControllerSpec& controller) {
  for (policy::ImageShape image : ImagesOf(controller)) {
    for (int i = 0; i < network.convolutions_size(); ++i) {
      const proto::Convolution& layer = network.convolutions(i);
      if (layer.kernel() > std::min(image.height, image.width)) {
        return (config::KeyPath{"network", "convolutions"} / i / "kernel")
            .Error(absl::StrCat(layer.kernel(), " is larger than the image, which is ", image.width,
                                " by ", image.height,
                                " pixels at this layer; raise the camera's `width` and `height`, "
                                "or use fewer layers"));
      }
      image =
          policy::Convolution{layer.channels(), layer.kernel(), layer.stride()}.OutputFor(image);
    }
  }
  return absl::OkStatus();
}

policy::graph::Graph DescribeActor(const proto::Experiment& experiment,
                                   const policy::ControllerSpec& controller) {
  const proto::Network& network = experiment.network();
  policy::graph::Builder builder;
  std::vector parts = {
      InputsBetween(PixelInputs(controller), policy::ObservationSize(controller), builder)};
  int first = 0;
  for (const policy::ImageShape& image : ImagesOf(controller)) {
    const Value pixels = builder.Read(policy::kNetworkInput, first, image.size());
    parts.push_back(
        EncodeImage(absl::StrCat("actor.encoder.", parts.size() - 1), network, pixels, image));
    first += image.size();
  }
  Value features = policy::graph::Join(parts);
  if (const int width = RecurrentWidth(experiment); width > 0) {
    Value recalled = policy::Gru("actor.gru", features, width);
    // If the teacher has a latent, the student's layers read an estimate of that latent in place of
    // the GRU's state.
    if (const int latent = experiment.teacher().latent(); latent > 0) {
      recalled = policy::Dense("actor.estimator", recalled, latent);
      builder.Write(policy::kNetworkLatent, 0, recalled);
    }
    features = policy::graph::Join({features, recalled});
  }
  return FinishWithLayers("actor", network, features, network.actor(), controller.action_size(),
                          OutputOf(network));
}

policy::graph::Graph DescribeTeacher(const proto::Experiment& experiment,
                                     const policy::ControllerSpec& controller, int observations) {
  const proto::Teacher& teacher = experiment.teacher();
  policy::graph::Builder builder;
  const int direct_end = teacher.latent() > 0 ? policy::ObservationSize(controller) : observations;
  Value features = InputsBetween(PixelInputs(controller), direct_end, builder);
  if (direct_end < observations) {
    const Value latent = policy::Mlp(
        "actor.encoder.0", InputsBetween(direct_end, observations, builder),
        {&kLatentEncoderWidth, 1}, teacher.latent(), ActivationOf(experiment.network()));
    builder.Write(policy::kNetworkLatent, 0, latent);
    features = policy::graph::Join({features, latent});
  }
  return FinishWithLayers("actor", experiment.network(), features, teacher.network(),
                          controller.action_size(), OutputOf(experiment.network()));
}

policy::graph::Graph DescribeCritic(const proto::Experiment& experiment,
                                    const policy::ControllerSpec& controller, int observations) {
  policy::graph::Builder builder;
  const Value inputs = InputsBetween(PixelInputs(controller), observations, builder);
  return FinishWithLayers("critic", experiment.network(), inputs, experiment.network().critic(), 1);
}

int RecurrentWidth(const proto::Experiment& experiment) {
  return experiment.network().recurrent() == "gru" ? experiment.network().recurrent_width() : 0;
}

}  // namespace landfall::task
