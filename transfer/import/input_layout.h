#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/compile/task.h"
#include "transfer/import/metadata.h"

namespace landfall::transfer {

// How a foreign policy's input is made of the actor's observation.
struct InputLayout {
  // The input's value i is `scales[i]` times the observation's value `sources[i]`.
  std::vector<int> sources;
  std::vector<double> scales;
  // Each term as "NAME (SIZE)", in the input's order.
  std::vector<std::string> terms;
};

// Follows the experiment's `imported`, and the file's metadata where that is silent. Errors carry a
// KeyPath.
absl::StatusOr<InputLayout> InputLayoutOf(const task::Task& task, const OnnxMetadata& metadata);

}  // namespace landfall::transfer
