#include "learner/fleet/result_check.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/step_outcome.h"

namespace landfall::learner {
namespace {

using proto::EpisodeRecord;

absl::Status CheckSize(std::string_view name, std::string_view bytes, size_t expected) {
  if (bytes.size() == expected) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(name, " has ", bytes.size(), " bytes, not ", expected));
}

absl::Status CheckFloats(std::string_view name, std::string_view bytes, size_t count) {
  ABSL_RETURN_IF_ERROR(CheckSize(name, bytes, count * sizeof(float)));
  // An exponent of all ones marks NaN and infinity; adding 1 to it carries into the top bit.
  uint32_t carries = 0;
  for (size_t i = 0; i < count; ++i) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[i * sizeof(bits)], sizeof(bits));
    carries |= (bits & 0x7F800000) + 0x00800000;
  }
  if (carries >> 31 == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(name, " has a number that is not finite"));
}

bool IsWellFormed(const EpisodeRecord& episode, const rollout::TaskSpec& task_spec) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const task::CurriculumSpec& curriculum_spec = task_spec.curriculum_spec;
  return episode.steps() > 0 && episode.start_step() >= 0 && episode.stage() >= 0 &&
         episode.motion_start() >= 0 &&
         episode.motion_start() <= curriculum_spec.motion().steps() &&
         episode.stage() < curriculum_spec.tracks(0).stages_size() &&
         episode.track_stages_size() == curriculum_spec.tracks_size() - 1 &&
         (!episode.has_pinned_bound() ||
          (episode.pinned_bound() >= 0 &&
           episode.pinned_bound() < curriculum_spec.widenings_size())) &&
         is_finite(episode.audit().penetration_mm()) &&
         !std::isnan(episode.audit().force_multiple()) &&
         episode.term_rewards_size() == task_spec.experiment().rewards_size() &&
         episode.draws_size() == task_spec.experiment().randomizers_size() &&
         episode.measures_size() == std::ssize(task_spec.measure_channels) &&
         is_finite(episode.total_reward()) &&
         std::ranges::all_of(episode.term_rewards(), is_finite);
}

StepOutcome OutcomeOf(const EpisodeRecord& episode) {
  if (episode.ending() == EpisodeRecord::TIMED_OUT) return StepOutcome::kTimedOut;
  return episode.ending() == EpisodeRecord::TERMINATED ? StepOutcome::kTerminated
                                                       : StepOutcome::kDiverged;
}

absl::Status CheckEpisodes(const rollout::TaskSpec& task_spec, UnitKey key,
                           const proto::UnitResult& result) {
  const rollout::Plan plan(task_spec.experiment());
  const int64_t first_step = key.round * plan.steps;
  int64_t previous_sample = -1;
  for (const EpisodeRecord& episode : result.episodes()) {
    if (!IsWellFormed(episode, task_spec) || episode.start_step() >= first_step + plan.steps) {
      return absl::InvalidArgumentError("an episode's record is malformed");
    }
    const int64_t env = int64_t{episode.env()} - plan.FirstEnv(key.shard);
    const int64_t step = episode.start_step() + episode.steps() - 1 - first_step;
    const int64_t sample = env * plan.steps + step;
    if (env < 0 || env >= plan.EnvCount(key.shard) || step < 0 || step >= plan.steps ||
        sample <= previous_sample ||
        static_cast<StepOutcome>(result.trajectory().outcomes()[sample]) != OutcomeOf(episode)) {
      return absl::InvalidArgumentError("an episode's record does not match the steps' outcomes");
    }
    previous_sample = sample;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckEvaluation(const rollout::TaskSpec& task_spec, const proto::EvaluationUnit& unit,
                             const proto::UnitResult& result) {
  if (result.episodes_size() != unit.episodes())
    return absl::InvalidArgumentError(
        absl::StrCat("it has ", result.episodes_size(), " episodes, not ", unit.episodes()));
  int index = unit.first_episode();
  for (const EpisodeRecord& episode : result.episodes()) {
    const bool diverged = episode.ending() == EpisodeRecord::DIVERGED;
    const auto is_sized = [&](const auto& values) {
      return values.size() == std::ssize(task_spec.controller.joints);
    };
    if (!IsWellFormed(episode, task_spec) || episode.index() != index++ ||
        (diverged ? episode.success()
                  : !is_sized(episode.effort().rms()) || !is_sized(episode.effort().chatter()) ||
                        !is_sized(episode.effort().peak_share())) ||
        (episode.ending() == EpisodeRecord::TERMINATED &&
         (episode.termination() < 0 ||
          episode.termination() >= task_spec.experiment().terminations_size()))) {
      return absl::InvalidArgumentError("an episode's record is malformed");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckTrajectory(const rollout::TaskSpec& task_spec, int shard,
                             const proto::Trajectory& trajectory) {
  const rollout::Plan plan(task_spec.experiment());
  const size_t envs = plan.EnvCount(shard);
  const size_t samples = envs * plan.steps;
  const size_t width = task_spec.observation_size;
  const std::string& outcomes = trajectory.outcomes();
  ABSL_RETURN_IF_ERROR(CheckSize("outcomes", outcomes, samples));
  if (std::ranges::any_of(outcomes, [](char byte) {
        return static_cast<StepOutcome>(byte) > StepOutcome::kDiverged;
      })) {
    return absl::InvalidArgumentError("outcomes has an unknown value");
  }
  const size_t time_outs = std::ranges::count(outcomes, static_cast<char>(StepOutcome::kTimedOut));
  ABSL_RETURN_IF_ERROR(CheckFloats("observations", trajectory.observations(), samples * width));
  ABSL_RETURN_IF_ERROR(
      CheckFloats("actions", trajectory.actions(), samples * task_spec.action_size()));
  ABSL_RETURN_IF_ERROR(CheckFloats("log_probabilities", trajectory.log_probabilities(), samples));
  ABSL_RETURN_IF_ERROR(CheckFloats("rewards", trajectory.rewards(), samples));
  ABSL_RETURN_IF_ERROR(
      CheckFloats("last_observations", trajectory.last_observations(), envs * width));
  ABSL_RETURN_IF_ERROR(
      CheckFloats("final_observations", trajectory.final_observations(), time_outs * width));
  return CheckFloats("memories", trajectory.memories(),
                     envs * task::RecurrentWidth(task_spec.experiment()));
}

absl::Status CheckResult(const rollout::TaskSpec& task_spec, UnitKey key,
                         const proto::UnitResult& result) {
  if (result.round() != key.round || result.shard() != key.shard) {
    return absl::InvalidArgumentError("it is the result of another unit");
  }
  const size_t envs = rollout::Plan(task_spec.experiment()).EnvCount(key.shard);
  ABSL_RETURN_IF_ERROR(CheckSize("states", result.states(), envs * task_spec.state_bytes));
  ABSL_RETURN_IF_ERROR(CheckTrajectory(task_spec, key.shard, result.trajectory()));
  return CheckEpisodes(task_spec, key, result);
}

}  // namespace landfall::learner
