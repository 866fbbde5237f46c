#pragma once

#include <string>

#include "transfer/compare/run_fit.h"

namespace landfall::transfer {

// Compares a robot's logs with the run's policy and its training conditions. Writes the HTML report
// to `page`, which defaults to compare.html in the run's folder.
absl::StatusOr<proto::CompareReport> CompareLogs(const LogOptions& options, const std::string& page,
                                                 const ExecutionOptions& execution);

}  // namespace landfall::transfer
