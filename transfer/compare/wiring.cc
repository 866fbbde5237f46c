#include "transfer/compare/wiring.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "transfer/compare/implausibility.h"
#include "transfer/compare/recompute.h"
#include "transfer/compare/repairs.h"
#include "transfer/compare/run_fit.h"
#include "transfer/compare/visibility.h"

namespace landfall::transfer {
namespace {

// The search uses kExcerptS of each recording, and stops adding recordings after kMostExcerptsS.
constexpr double kExcerptS = 5;
constexpr double kMostExcerptsS = 8;
constexpr int kMostFaults = 3;
// Every repair gets a short replay, and the best few a long one.
constexpr double kScreenedS = 0.75;
constexpr double kReplayedS = 3;
constexpr size_t kFinalists = 24;
// A repair counts only if it lowers the Implausibility by this much.
constexpr double kLeastGain = 2.5;
// A target holds still if its standard deviation is below this, in rad.
constexpr double kStillTarget = 0.03;

std::vector<Recording> Excerpts(std::span<const Recording> recordings) {
  std::vector<Recording> excerpts;
  double total_s = 0;
  for (const Recording& whole : recordings) {
    const double start_s =
        whole.driven.empty() ? whole.Measured().times.front() : whole.driven.front().from_s;
    excerpts.push_back(whole.Excerpt({start_s, start_s + kExcerptS}));
    total_s += std::min(kExcerptS, whole.Measured().times.back() - start_s);
    if (total_s > kMostExcerptsS) break;
  }
  return excerpts;
}

std::vector<Recording> Repaired(std::vector<Recording> recordings, const Repair& repair) {
  for (Recording& recording : recordings) repair.apply(recording);
  return recordings;
}

proto::Discrepancy Fault(const std::string& kind, const std::string& message) {
  proto::Discrepancy finding;
  finding.set_kind(kind);
  finding.set_wiring_fault(true);
  finding.set_message(message);
  return finding;
}

// Applies the best repair, and repeats while another one helps. A repair whose fault the log cannot
// show is applied too, or the next best would be blamed for the error that it explains.
std::vector<const Repair*> FaultsOfPhysics(const std::vector<Repair>& repairs,
                                           const ReplayModel& replay_model,
                                           std::vector<Recording> excerpts,
                                           const ExecutionOptions& execution,
                                           std::vector<std::string>& warnings) {
  Replayers replayers(replay_model, execution.threads);
  std::vector<const Repair*> found;
  for (int round = 0; round < kMostFaults; ++round) {
    execution.show(0, "trying wiring faults");
    const std::vector<double> values = WithBestLatency(
        replay_model, CutWindows(replay_model, excerpts, {WindowOf(replay_model), kReplayedS}),
        replay_model.Starts(), replayers);
    std::vector<size_t> ranking(repairs.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::vector<double> scores(repairs.size());
    for (const double replayed_s : {kScreenedS, kReplayedS}) {
      replayers.ForEach(ranking.size(), [&](size_t i, Replayer& replayer) {
        scores[ranking[i]] = Implausibility(replay_model, Repaired(excerpts, repairs[ranking[i]]),
                                            values, replayed_s, replayer);
      });
      std::ranges::sort(ranking, {}, [&](size_t i) { return std::pair(scores[i], i); });
      ranking.resize(std::min(ranking.size(), kFinalists));
    }
    Replayer replayer(replay_model);
    const double as_logged = Implausibility(replay_model, excerpts, values, kReplayedS, replayer);
    const size_t best = ranking.front();
    if (!(scores[best] < as_logged - kLeastGain)) break;
    if (const auto reason = WhyNotVisible(repairs[best], replay_model.robot(), excerpts)) {
      warnings.push_back(absl::StrCat("this log cannot show whether ", repairs[best].fault,
                                      ", since ", *reason,
                                      "; record one in which each joint moves in its own way"));
    } else {
      found.push_back(&repairs[best]);
    }
    excerpts = Repaired(std::move(excerpts), repairs[best]);
  }
  return found;
}

bool HoldsStill(const Recording& recording) {
  const Series& targets = recording.Get(kTarget);
  for (size_t i = 0; i < targets.width; ++i) {
    task::Tally values;
    task::Tally squares;
    for (size_t row = 0; row < targets.times.size(); ++row) {
      values.Add(targets.Row(row)[i]);
      squares.Add(std::pow(targets.Row(row)[i], 2));
    }
    if (squares.sum / squares.count - std::pow(values.sum / values.count, 2) >
        kStillTarget * kStillTarget)
      return false;
  }
  return true;
}

std::string Wording(const Repair& repair, bool is_first, bool is_still) {
  const std::string fault = absl::StrCat(repair.fault, ", ", repair.where);
  // A fall caused by the first fault can make a needless second repair fit better too.
  if (!is_first) return "perhaps also: " + fault + "; fix the first fault, and record again";
  if (is_still && repair.kind == "swapped_joints")
    return "perhaps: " + fault +
           "; but the targets hold still here, and a robot that sags looks much the same: check "
           "those joints, or record a log in which they move";
  return fault + "; with that undone, the log is far closer to the simulated physics";
}

void CheckRate(const policy::Policy& policy, std::span<const Recording> recordings,
               Wiring& wiring) {
  for (const Recording& recording : recordings) {
    // Targets alone may be logged faster than they change.
    const double period_s =
        recording.Get(kWanted).empty()
            ? std::max(policy.controller.period_s, recording.Get(kTarget).MedianStep())
            : recording.Get(kWanted).MedianStep();
    if (period_s == 0 || recording.weights_sha256 == "none" ||
        std::abs(period_s / policy.controller.period_s - 1) < 0.05)
      continue;
    wiring.faults.push_back(
        Fault("wrong_rate",
              absl::StrFormat("the loop ran at %.3g Hz, and the policy was trained for %.3g Hz",
                              1 / period_s, 1 / policy.controller.period_s)));
    return;
  }
}

}  // namespace

Wiring CheckWiring(const policy::Policy& policy, const ReplayModel& replay_model,
                   std::span<const Recording> recordings, const ExecutionOptions& execution) {
  const std::vector<Repair> repairs = RepairsFor(replay_model.task->world);
  std::vector<Recording> excerpts = Excerpts(recordings);
  Wiring wiring;
  CheckRate(policy, recordings, wiring);

  const Agreement agreement = Recompute(policy, recordings);
  const Repair* exact = nullptr;
  for (size_t i = 0; exact == nullptr && i < repairs.size() && !Recompute(policy, excerpts).holds();
       ++i) {
    if (Recompute(policy, Repaired(excerpts, repairs[i])).holds()) exact = &repairs[i];
  }
  if (exact != nullptr)
    wiring.faults.push_back(Fault(
        exact->kind, absl::StrCat(exact->fault, ", ", exact->where,
                                  "; with that undone, the policy gives the logged actions")));
  const bool is_still = std::ranges::all_of(excerpts, HoldsStill);
  const std::vector<const Repair*> physical =
      FaultsOfPhysics(repairs, replay_model, std::move(excerpts), execution, wiring.warnings);
  for (const Repair* repair : physical) {
    if (exact != nullptr && repair->fault == exact->fault) continue;
    wiring.faults.push_back(
        Fault(repair->kind, Wording(*repair, repair == physical.front(), is_still)));
  }
  wiring.invalidates_logs = !physical.empty();
  if (!agreement.holds() && exact == nullptr)
    wiring.faults.push_back(Fault(
        "other_actions",
        absl::StrFormat(
            "the logged actions are up to %.3g from what these weights give for the logged inputs; "
            "check --checkpoint, the default pose, the action scale and that each row is one step",
            agreement.largest_error)));
  return wiring;
}

}  // namespace landfall::transfer
