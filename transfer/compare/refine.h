#pragma once

#include <string>

#include "transfer/compare/run_fit.h"

namespace landfall::transfer {

struct RefineOptions {
  LogOptions evidence;
  // From `identify`. What it has fitted is kept.
  std::string overlay;
  // By default, NAME_refined.yaml in the working folder.
  std::string experiment;
};

// Writes the experiment that goes on from a run, with its ranges moved to what the logs show. If
// the fit failed, the report says so and nothing is written.
absl::StatusOr<proto::RefineReport> Refine(const RefineOptions& options,
                                           const ExecutionOptions& execution);

}  // namespace landfall::transfer
