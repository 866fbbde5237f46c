#include "transfer/identify/fit_wording.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "transfer/report/wording.h"

namespace landfall::transfer {
namespace {

std::string TrialsText(const proto::CompareReport::Trials& trials) {
  return absl::StrFormat(
      "%s of %d trials (95%% interval %s to %s)%s", Percent(trials.success_rate()), trials.trials(),
      Percent(trials.success_rate_interval().low()), Percent(trials.success_rate_interval().high()),
      trials.interventions() > 0
          ? absl::StrCat(", ", trials.interventions(), " with an intervention")
          : "");
}

std::string ShortRange(const proto::Range& range) {
  return range.low() == range.high()
             ? NumberOrDash(range.low())
             : NumberOrDash(range.low()) + " to " + NumberOrDash(range.high());
}

}  // namespace

TextRows EstimateRows(const google::protobuf::RepeatedPtrField<proto::Estimate>& estimates) {
  if (estimates.empty()) return {};
  const bool is_of_run = estimates[0].has_trained();
  const bool has_ranges = estimates[0].has_range();
  TextRows rows = {{has_ranges ? "parameter" : "formula", is_of_run ? "trained" : "start", "fit",
                    "95% interval"}};
  if (has_ranges) rows[0].emplace_back("range to train");
  rows[0].emplace_back();
  for (const proto::Estimate& one : estimates) {
    rows.push_back({one.name(), is_of_run ? ShortRange(one.trained()) : NumberOrDash(one.start()),
                    absl::StrFormat("%.4g", one.value()), ShortRange(one.interval())});
    if (has_ranges) rows.back().push_back(ShortRange(one.range()));
    rows.back().emplace_back(one.outside_training() ? "outside training"
                             : one.determined()     ? ""
                                                    : "poorly determined");
  }
  return rows;
}

TextRows ValidationRows(const proto::Validation& validation) {
  TextRows rows = {
      {validation.joints().empty() ? "RMSE of the gyroscope in mrad/s" : "RMSE in mrad or mm",
       "before", "after"}};
  if (validation.has_rmse_with_network()) rows[0].emplace_back("with the network");
  const auto add = [&rows](const std::string& name, const auto& errors) {
    rows.push_back({name, NumberOrDash(1000 * errors.rmse_before()),
                    NumberOrDash(1000 * errors.rmse_after())});
    if (errors.has_rmse_with_network())
      rows.back().push_back(NumberOrDash(1000 * errors.rmse_with_network()));
  };
  for (const proto::Validation::Joint& joint : validation.joints()) add(joint.name(), joint);
  add("all", validation);
  for (const proto::Validation::Joint& object : validation.objects()) add(object.name(), object);
  return rows;
}

TextRows ComparisonRows(const proto::CompareReport& report) {
  TextRows rows = {
      {"actions", report.recomputed_steps() == 0
                      ? "not recomputed"
                      : absl::StrFormat("recomputed for %d steps, to within %.2g",
                                        report.recomputed_steps(), report.max_action_error())},
      {"period", report.period_ms() == 0
                     ? "not measured"
                     : absl::StrFormat("%.2f ms, with %.2f ms of jitter (p99)", report.period_ms(),
                                       report.jitter_ms())}};
  if (report.has_latency_ms())
    rows.push_back({"latency", absl::StrFormat("%.1f ms around the loop", report.latency_ms())});
  if (report.has_real()) rows.push_back({"real success", TrialsText(report.real())});
  if (report.has_predicted()) rows.push_back({"predicted", TrialsText(report.predicted())});
  return rows;
}

std::string SplitText(const proto::IdentifyReport& report) {
  return absl::StrFormat(
      "Fitted to %.1f s in %d windows. Validated on %.1f s more, open loop for %.2f s at a time.",
      report.fitted_s(), report.windows(), report.validation().length_s(),
      report.validation().window_s());
}

std::string VerdictText(const proto::CompareReport& report) {
  if (report.healthy() && (report.recomputed_steps() == 0 || report.parameters().empty()))
    return report.parameters().empty() ? "Nothing found, but the physics was not compared"
                                       : "Nothing found, but the actions were not recomputed";
  if (report.healthy())
    return "Nothing found: the logs agree with the policy and with its training";
  return std::ranges::any_of(report.findings(), &proto::Discrepancy::wiring_fault)
             ? "A wiring fault: fix it before the robot runs again"
             : "A gap between the robot and its training";
}

}  // namespace landfall::transfer
