#include "cli/summary_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/store/run_state.h"
#include "task/rollout/plan.h"

namespace landfall::cli {

using telemetry::ShortCount;
using telemetry::ShortDuration;

namespace {

// Whether the last update belongs to a phase that precedes plain PPO.
bool IsBeforePpoPhase(const proto::Summary& summary) {
  return !summary.phase().empty() && summary.phase() != rollout::NameOf(rollout::Phase::kPpo);
}

// The current stage and its promotion threshold. `track` is a Summary or a TrackSummary.
std::string StageText(const auto& track) {
  return absl::StrCat(track.stage(), " (the last is ", track.stages() - 1, ")",
                      track.has_promote_above()
                          ? absl::StrFormat("; promotion needs a success rate above %g%%",
                                            100 * track.promote_above())
                          : "");
}

}  // namespace

std::string SuccessText(const proto::Summary& summary) {
  return summary.window_episodes() > 0 ? absl::StrFormat("%.0f%%", 100 * summary.success_rate())
                                       : "-";
}

void ShowProgress(const proto::Summary& summary, telemetry::Progress& progress) {
  const auto samples = static_cast<double>(summary.samples());
  const auto budget = static_cast<double>(std::max<int64_t>(1, summary.budget_samples()));
  const double rate = summary.samples_per_second();
  if (summary.has_waiting_for()) {
    progress.Show(samples / budget, absl::StrCat(ShortCount(samples), " of ", ShortCount(budget),
                                                 "  waiting for ", summary.waiting_for()));
    return;
  }
  progress.Show(samples / budget,
                absl::StrFormat("%s of %s  %s samples/s  stage %d/%d  success %s  %s left%s",
                                ShortCount(samples), ShortCount(budget), ShortCount(rate),
                                summary.stage(), summary.stages() - 1, SuccessText(summary),
                                rate > 0 ? ShortDuration((budget - samples) / rate) : "-",
                                IsBeforePpoPhase(summary) ? "  " + summary.phase() : ""));
}

std::string SummaryText(const proto::Summary& summary) {
  Rows rows = {
      {"samples",
       absl::StrCat(WithCommas(summary.samples()), " of ", WithCommas(summary.budget_samples()),
                    " in ", ShortDuration(summary.wall_seconds()), ", ",
                    ShortCount(summary.samples_per_second()), " per second")},
      {"stage", StageText(summary)},
      {"success", summary.window_episodes() == 0
                      ? "no episode has been counted at this stage yet"
                      : absl::StrFormat("%s of the last %d training episodes, mean return %.2f",
                                        SuccessText(summary), summary.window_episodes(),
                                        summary.mean_return())}};
  for (const proto::TrackSummary& track : summary.tracks()) {
    rows.push_back({track.name(), "stage " + StageText(track)});
    if (track.waiting())
      rows.back().back() += ", once the run reaches the track's after_stage and after_samples";
    if (track.has_promote_above() && track.window_episodes() > 0)
      absl::StrAppendFormat(&rows.back().back(), " (now %.0f%%)", 100 * track.success_rate());
  }
  if (IsBeforePpoPhase(summary)) rows.push_back({"phase", summary.phase()});
  if (summary.diverged_episodes() > 0) {
    rows.push_back({"diverged", absl::StrCat(WithCommas(summary.diverged_episodes()), " of ",
                                             WithCommas(summary.episodes()),
                                             " episodes; see `landfall diagnose`")});
  }
  if (summary.undone_updates() > 0)
    rows.push_back({"undone", absl::StrCat(summary.undone_updates(), " updates")});
  if (store::StateOf(summary) == store::RunState::kRunning)
    rows.push_back(
        {"shards",
         absl::StrCat(summary.shards(), ", so the run can use at most that many worker threads")});
  if (summary.learners() > 1) {
    rows.push_back({"learners", absl::StrCat(summary.learners(), " shared the last update's ",
                                             summary.partitions(), " partitions")});
  }
  if (summary.has_id() && !summary.error().empty()) rows.push_back({"error", summary.error()});
  if (summary.has_warm_start_sha256())
    rows.push_back({"warm start", PrintableText(summary.warm_start_sha256())});
  rows.push_back({"weights", summary.weights_sha256()});
  return absl::StrCat(summary.has_id() ? "experiment " + summary.id() + ", " : "", summary.name(),
                      ": ", StateText(summary),
                      summary.has_waiting_for() ? ", waiting for " + summary.waiting_for() : "",
                      "\n", Table(rows, "  "));
}

}  // namespace landfall::cli
