#include "transfer/gate/harm.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "transfer/eval/summary.h"

namespace landfall::transfer {
namespace {

using proto::EpisodeRecord;

// Returns an empty string if the episode did no harm.
std::string CauseOfHarm(const task::Task& task, const EpisodeRecord& episode) {
  const proto::Experiment& experiment = task.experiment();
  const bool ended_harmlessly =
      episode.ending() == EpisodeRecord::TIMED_OUT ||
      (episode.ending() == EpisodeRecord::TERMINATED &&
       task::FindValue(experiment.terminations(episode.termination()).value(), "harmless")->flag());
  if (!ended_harmlessly) return CauseOfFailure(task, episode);
  if (episode.fell()) return "the trunk touching something";
  if (episode.collided()) return "a link touching something";
  // Feet strike the ground at every step, so a legged robot's forces are left to the `force` check.
  if (task.world.robot.feet.empty() &&
      episode.audit().force_multiple() > experiment.audit().force_multiple())
    return "a contact force over audit.force_multiple";
  return "";
}

}  // namespace

Harms CountHarms(const task::Task& task, const Episodes& episodes, std::string_view flags) {
  Harms harms;
  std::map<std::string, int> counts;
  for (const EpisodeRecord& episode : episodes) {
    const std::string cause = CauseOfHarm(task, episode);
    if (cause.empty()) continue;
    ++counts[cause];
    if (harms.episodes++ > 0) continue;
    harms.example = absl::StrCat(
        "Watch one with `landfall play RUN --safety-layer ", flags, "--episode ", episode.index(),
        " --out harm.mp4`",
        episode.stop_message().empty() ? "" : ", where " + episode.stop_message(), ".");
  }
  for (const auto& [cause, count] : counts)
    absl::StrAppend(&harms.causes, harms.causes.empty() ? "" : ", ", count, " by ", cause);
  return harms;
}

}  // namespace landfall::transfer
