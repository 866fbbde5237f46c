// Whether a fit failed, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transfer/identify/fit.h"
#include "transfer/identify/residuals.h"

namespace landfall::transfer {

struct Failure {
  // How far off the fit is.
  std::string message;
  // The likeliest first.
  std::vector<std::string> causes;
};

// A fit to `evidence` fails if the residuals by which it is `judged` are a large share of the
// motion. If `is_strict`, it also fails when they are a small share, and most of that goes away
// with other gains, another clock or wider ranges. Trying those takes up to six more short fits.
std::optional<Failure> FailureOf(const ReplayModel& replay_model, const Evidence& evidence,
                                 const Fit& fit, const std::vector<Residual>& judged,
                                 bool is_strict, const ExecutionOptions& execution);

// For an IdentifyReport or a RefineReport.
template <typename Report>
void SetFailure(const Failure& failure, Report& report) {
  report.set_failed(true);
  report.add_warnings(failure.message);
  report.mutable_likely_causes()->Assign(failure.causes.begin(), failure.causes.end());
}

// Whether the range holds the unknown back, which a range that ends at 0 or at a limit does not.
bool IsAtAnEnd(const Unknown& unknown, double value);

}  // namespace landfall::transfer
