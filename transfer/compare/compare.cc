#include "transfer/compare/compare.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "transfer/compare/envelope.h"
#include "transfer/compare/recompute.h"
#include "transfer/compare/wiring.h"
#include "transfer/eval/summary.h"
#include "transfer/gate/coverage.h"
#include "transfer/identify/fit_page.h"
#include "transfer/report/page_file.h"
#include "transfer/report/wording.h"

namespace landfall::transfer {
namespace {

constexpr double kComparedS = 6;
// The jitter that is not reported, as a share of the control period.
constexpr double kToleratedJitter = 0.25;

void AddGap(const char* kind, const std::string& widen, const std::string& message,
            proto::CompareReport& report) {
  proto::Discrepancy& finding = *report.add_findings();
  finding.set_kind(kind);
  finding.set_widen(widen);
  finding.set_message(message);
}

void MeasureTiming(std::span<const Recording> recordings, proto::CompareReport& report) {
  std::vector<double> steps_ms;
  for (const Recording& recording : recordings) {
    const Series& targets = recording.Get(kTarget);
    for (const Span& span : recording.driven) {
      for (size_t row = targets.RowAt(span.from_s) + 1; row <= targets.RowAt(span.to_s); ++row)
        steps_ms.push_back(1000 * (targets.times[row] - targets.times[row - 1]));
    }
  }
  if (steps_ms.empty()) return;
  report.set_period_ms(Percentile(steps_ms, 0.5));
  for (double& step : steps_ms) step = std::abs(step - report.period_ms());
  report.set_jitter_ms(Percentile(steps_ms, 0.99));
  if (report.jitter_ms() > kToleratedJitter * report.period_ms())
    AddGap("jitter", "jitter_ms",
           absl::StrFormat("one step in a hundred is %.1f ms or more off the period of %.1f ms; "
                           "run the loop with --priority, or widen jitter_ms",
                           report.jitter_ms(), report.period_ms()),
           report);
}

// The replay model has one delay for the whole loop, so it is compared with the sum of the action's
// and the joint positions' delays in training.
void JudgeLatency(const Subject& subject, const ReplayModel& replay_model, const Fit& fit,
                  proto::CompareReport& report) {
  std::vector<double> slopes(fit.values.size());
  double latency_ms = 0;
  std::string name;
  for (size_t i = 0; i < slopes.size(); ++i) {
    if (!replay_model.unknowns[i].Is(task::Category::kLatency)) continue;
    slopes[i] = 1;
    latency_ms += fit.values[i];
    if (name.empty()) name = replay_model.unknowns[i].source;
  }
  if (name.empty()) return;
  report.set_latency_ms(latency_ms);
  std::map<std::string, proto::Range> trained =
      LatenciesMs(*subject.trained, subject.trained_conditions());
  const proto::Range& action = trained[std::string(sim::kChannelNames[0])];
  const proto::Range loop =
      MakeRange(action.low() + trained[kPosition].low(), action.high() + trained[kPosition].high());
  const double half_width = fit.IntervalFactor() * fit.DeviationOf(slopes);
  if (latency_ms - half_width > loop.high() || latency_ms + half_width < loop.low())
    AddGap("latency", name,
           absl::StrFormat(
               "the loop's delay is %.0f +- %.0f ms, and training had a latency of %s; widen %s",
               latency_ms, half_width, RangeText(loop), name),
           report);
}

void JudgeParameters(const ReplayModel& replay_model, const Fit& fit,
                     proto::CompareReport& report) {
  for (const size_t i : fit.free) {
    const proto::Estimate& one = *report.add_parameters() = EstimateForRun(replay_model, fit, i);
    if (one.outside_training() && !replay_model.unknowns[i].Is(task::Category::kLatency))
      AddGap("parameter", replay_model.unknowns[i].source,
             absl::StrFormat("%s is about %.3g, and training had %s; widen it", one.name(),
                             one.value(), RangeText(one.trained())),
             report);
  }
}

proto::CompareReport::Trials TrialsOf(int successes, int trials) {
  proto::CompareReport::Trials out;
  out.set_trials(trials);
  out.set_successes(successes);
  out.set_success_rate(static_cast<double>(successes) / trials);
  *out.mutable_success_rate_interval() = WilsonInterval(out.success_rate(), trials);
  return out;
}

void JudgeSuccess(std::span<const Recording> recordings, const Episodes& simulated,
                  proto::CompareReport& report) {
  *report.mutable_predicted() =
      TrialsOf(static_cast<int>(std::ranges::count_if(simulated, &proto::EpisodeRecord::success)),
               static_cast<int>(simulated.size()));
  Outcomes all;
  for (const Recording& recording : recordings) {
    all.successes += recording.outcomes.successes;
    all.failures += recording.outcomes.failures;
    all.interventions += recording.outcomes.interventions;
  }
  const int trials = all.successes + all.failures + all.interventions;
  if (trials == 0) return;
  *report.mutable_real() = TrialsOf(all.successes, trials);
  report.mutable_real()->set_interventions(all.interventions);
  if (report.real().success_rate_interval().high() <
      report.predicted().success_rate_interval().low())
    AddGap("success_rate", "",
           absl::StrFormat("%d of %d trials succeeded, and simulation predicts %s", all.successes,
                           trials, Percent(report.predicted().success_rate())),
           report);
}

}  // namespace

absl::StatusOr<proto::CompareReport> CompareLogs(const LogOptions& options, const std::string& page,
                                                 const ExecutionOptions& execution) {
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadSubject(options.subject));
  ABSL_ASSIGN_OR_RETURN(
      const OutputFile file,
      ClaimPageFile("compare", page, std::filesystem::path(options.subject.run) / "compare.html"));
  execution.show(0, "reading the logs");
  std::vector<std::string> warnings;
  ABSL_ASSIGN_OR_RETURN(const std::vector<Recording> logs,
                        ReadRunLogs(options, *subject.trained, warnings));
  ABSL_ASSIGN_OR_RETURN(const ReplayModel replay_model,
                        ReplayModelOfRun(subject, *subject.trained));
  const policy::Policy policy = subject.Policy();

  proto::CompareReport report;
  const Agreement agreement = Recompute(policy, logs);
  report.set_recomputed_steps(agreement.steps);
  report.set_max_action_error(agreement.largest_error);
  if (agreement.steps == 0)
    warnings.emplace_back(
        "no action was recomputed: that needs a log of the policy's inputs, from its first step");
  const Wiring wiring = CheckWiring(policy, replay_model, logs, execution);
  report.mutable_findings()->Assign(wiring.faults.begin(), wiring.faults.end());
  warnings.insert(warnings.end(), wiring.warnings.begin(), wiring.warnings.end());
  MeasureTiming(logs, report);

  const Evidence evidence = CutWindows(replay_model, logs, {WindowOf(replay_model), kComparedS});
  std::vector<Replayed> replays;
  if (!wiring.invalidates_logs) {
    if (evidence.windows.size() >= kLeastWindows) {
      ABSL_ASSIGN_OR_RETURN(Fit fit, FitRun(replay_model, evidence, execution));
      JudgeLatency(subject, replay_model, fit, report);
      JudgeParameters(replay_model, fit, report);
      replays = {
          {"as trained",
           Replayers(replay_model, execution.threads).Predict(evidence, replay_model.Nominals())},
          {"fitted", std::move(fit.predicted)}};
    } else {
      warnings.emplace_back("the motors were on too briefly to compare the physics");
    }
    ABSL_ASSIGN_OR_RETURN(const Envelope envelope, Envelope::Survey(subject, execution));
    const auto suspect = std::ranges::find_if(report.findings(),
                                              [](const auto& one) { return !one.widen().empty(); });
    for (proto::Discrepancy& finding :
         envelope.Excursions(logs, suspect == report.findings().end() ? "" : suspect->widen()))
      *report.add_findings() = std::move(finding);
    JudgeSuccess(logs, envelope.episodes(), report);
  }
  report.set_healthy(report.findings().empty());
  report.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  report.set_report(file.path().string());
  ABSL_RETURN_IF_ERROR(file.Write(
      ComparePage(subject.trained->experiment().name(), report, replay_model, evidence, replays)));
  return report;
}

}  // namespace landfall::transfer
