#include "common/rollout/evaluation_runner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace landfall::rollout {
namespace {

std::vector<proto::EpisodeRecord> Run(const Actor& actor, const proto::EvaluationUnit& unit,
                                      EnvironmentBatch& batch) {
  task::Environment& environment = batch.environment();
  const Random episodes = Random(unit.seed()).Fork(Purpose::kEvaluationEpisode);
  batch.Resize(unit.episodes(), actor.network());
  for (int env = 0; env < unit.episodes(); ++env) {
    const int index = unit.first_episode() + env;
    environment.Reset(batch.StateOf(env),
                      {.random = episodes.Fork(index),
                       .index = index,
                       .step_limit = batch.task().episode_steps,
                       .audited = true},
                      actor.conditions());
  }
  std::vector<proto::EpisodeRecord> records(unit.episodes());
  for (int running = unit.episodes(); running > 0;) {
    batch.Infer(actor.network(), running);
    // Backwards, so that a finished episode's place goes to one that has had its step.
    for (int env = running - 1; env >= 0; --env) {
      const sim::State state = batch.StateOf(env);
      if (environment.Step(state, batch.ActionOf(env)).outcome == StepOutcome::kContinued) continue;
      environment.Record(state, records[environment.EpisodeIndex(state) - unit.first_episode()]);
      if (env < --running) std::ranges::copy(batch.StateOf(running), state.begin());
    }
  }
  return records;
}

}  // namespace

absl::StatusOr<std::vector<proto::EpisodeRecord>> RunEvaluationUnit(
    const Actor& actor, const proto::EvaluationUnit& unit, EnvironmentBatch& batch) {
  try {
    return Run(actor, unit, batch);
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("MuJoCo cannot start an episode: ", error.what()));
  }
}

}  // namespace landfall::rollout
