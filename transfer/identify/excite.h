#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/identify.pb.h"

namespace landfall::transfer {

struct ExciteOptions {
  std::string rig;
  std::vector<std::string> overrides;
  // One of kSignalKinds, or "all" for each kind in turn.
  std::string kind = "all";
  std::string file;
};

// Writes a trajectory for landfall-drive. Each joint's motion is shrunk until the simulated rig
// stays within its limits and touches nothing.
absl::StatusOr<proto::ExciteReport> Excite(const ExciteOptions& options);

}  // namespace landfall::transfer
