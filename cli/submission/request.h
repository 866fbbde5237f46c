#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "proto/control.pb.h"

namespace landfall::cli {

// Loads and checks an experiment, and bundles it for a learner. `warm_start` is a run's folder, or
// empty for the one that the experiment names. The request has no id yet.
absl::StatusOr<proto::SubmitRequest> MakeSubmitRequest(const std::string& experiment,
                                                       std::span<const std::string> overrides,
                                                       const std::string& warm_start);

}  // namespace landfall::cli
