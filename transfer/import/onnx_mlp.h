#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/kernel/activation.h"

namespace landfall::transfer {

// A multilayer perceptron from an ONNX file. The file's own normaliser is folded into the first
// layer.
struct OnnxMlp {
  struct Layer {
    // [outputs, inputs]
    Eigen::MatrixXd weight;
    Eigen::VectorXd bias;
    policy::Activation activation = policy::Activation::kNone;
  };

  std::vector<Layer> layers;
  std::map<std::string, std::string> metadata;
};

// Reads the part of the graph that gives the first output. Weights may be in a file beside it.
// Anything but a chain of dense layers is refused with InvalidArgument, which names the node.
absl::StatusOr<OnnxMlp> ReadOnnxMlp(const std::filesystem::path& file);

}  // namespace landfall::transfer
