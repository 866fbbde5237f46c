#pragma once

#include <string>

#include "transfer/compare/run_fit.h"

namespace landfall::transfer {

struct RefineOptions {
  LogOptions evidence;
  // An overlay from `identify`, whose fitted values are kept.
  std::string overlay;
  // The file to write. By default, it is NAME_refined.yaml in the working folder.
  std::string experiment;
};

// Writes an experiment that continues from a run, with its ranges moved to what the logs show, and
// with the logs in which an operator took over as demonstrations. If the fit failed and there are
// no such logs, the report says so and nothing is written.
absl::StatusOr<proto::RefineReport> Refine(const RefineOptions& options,
                                           const ExecutionOptions& execution);

}  // namespace landfall::transfer
