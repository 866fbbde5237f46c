#pragma once

#include <onnx/onnx_pb.h>

#include <Eigen/Core>
#include <filesystem>

#include "absl/status/statusor.h"

namespace landfall::transfer {

// Reads a tensor of floats or integers as a matrix, whose columns are the tensor's last dimension.
// `folder` holds the ONNX file, and any file of external data.
absl::StatusOr<Eigen::MatrixXd> ReadOnnxTensor(const onnx::TensorProto& tensor,
                                               const std::filesystem::path& folder);

}  // namespace landfall::transfer
