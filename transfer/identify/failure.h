// Decides whether a fit failed, and diagnoses why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transfer/identify/fit.h"
#include "transfer/identify/residuals.h"

namespace landfall::transfer {

struct Failure {
  // Says how large the fit's error is.
  std::string message;
  // The possible causes, with the likeliest first.
  std::vector<std::string> causes;
};

// A fit to `evidence` fails if the `judged` residuals are a large share of the motion. If
// `is_strict`, it also fails if they are a small share, and most of the error goes away with other
// gains, a clock offset or wider ranges. Trying those takes up to six more short fits. Returns
// nullopt if the fit is good.
std::optional<Failure> FailureOf(const ReplayModel& replay_model, const Evidence& evidence,
                                 const Fit& fit, const std::vector<Residual>& judged,
                                 bool is_strict, const ExecutionOptions& execution);

// `Report` is an IdentifyReport or a RefineReport.
template <typename Report>
void SetFailure(const Failure& failure, Report& report) {
  report.set_failed(true);
  report.add_warnings(failure.message);
  report.mutable_likely_causes()->Assign(failure.causes.begin(), failure.causes.end());
}

// Whether `value` is at an end of the unknown's prior range that could be widened. An end at 0, or
// at the randomizer's own limit, does not count.
bool IsAtAnEnd(const Unknown& unknown, double value);

}  // namespace landfall::transfer
