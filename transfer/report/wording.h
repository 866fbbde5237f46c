#pragma once

#include <cmath>
#include <string>

#include "absl/strings/str_format.h"
#include "proto/transfer.pb.h"

namespace landfall::transfer {

// Formats evaluation results, so that they read the same in the terminal and in the HTML report.

inline std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }

inline std::string NumberOrDash(double value) {
  return std::isfinite(value) ? absl::StrFormat("%.3g", value) : "-";
}

inline std::string RangeText(const proto::Range& range) {
  return range.low() == range.high() ? absl::StrFormat("%.4g", range.low())
                                     : absl::StrFormat("%.4g to %.4g", range.low(), range.high());
}

inline std::string SuccessText(const proto::EvalReport& report) {
  return absl::StrFormat("%s (95%% interval %s to %s)", Percent(report.success_rate()),
                         Percent(report.success_rate_interval().low()),
                         Percent(report.success_rate_interval().high()));
}

inline std::string CollapseText(const proto::Sweep& sweep) {
  if (sweep.collapses() && sweep.margin() == 0)
    return absl::StrFormat("already at %.3g", sweep.value());
  return absl::StrFormat("%s %.3g", sweep.collapses() ? "at" : "no collapse as far as",
                         sweep.value());
}

inline std::string ResultText(const proto::GateCheck& check) {
  return check.skipped() ? "skipped" : check.passed() ? "passed" : "failed";
}

}  // namespace landfall::transfer
