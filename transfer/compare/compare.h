#pragma once

#include <string>

#include "transfer/compare/run_fit.h"

namespace landfall::transfer {

// Sets logs of a run's policy on a robot beside the policy and its training, and writes `page`,
// which by default is compare.html in the run.
absl::StatusOr<proto::CompareReport> CompareLogs(const LogOptions& options, const std::string& page,
                                                 const ExecutionOptions& execution);

}  // namespace landfall::transfer
