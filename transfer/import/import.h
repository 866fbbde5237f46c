#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

struct ImportOptions {
  std::string policy;
  std::string experiment;
  // KEY=VALUE changes to the experiment. They take precedence over the policy's metadata.
  std::vector<std::string> overrides;
  // A new or empty folder.
  std::string folder;
};

// Makes a run of no samples, whose actor computes what the ONNX policy does. Its critic is
// untrained, and its curriculum is at the last stage.
absl::StatusOr<proto::ImportReport> Import(const ImportOptions& options);

}  // namespace landfall::transfer
