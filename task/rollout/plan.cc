#include "task/rollout/plan.h"

#include <array>

#include "task/rollout/evaluation_runner.h"

namespace landfall::rollout {

const char* NameOf(Phase phase) {
  constexpr std::array kNames = {"teacher", "distillation", "cloning", "ppo"};
  return kNames[static_cast<size_t>(phase)];
}

Plan::Plan(const proto::Experiment& experiment)
    : envs(experiment.rollout().envs()),
      shard_envs(experiment.rollout().shard_envs()),
      steps(experiment.rollout().steps()),
      lag(experiment.rollout().lag()),
      budget(experiment.budget().samples()),
      teacher_updates(UpdatesFor(experiment.teacher().samples())) {
  if (experiment.distillation().has_samples())
    distillation_updates = UpdatesFor(experiment.distillation().samples());
  if (!experiment.demonstrations().logs().empty() && teacher_updates == 0)
    cloning_updates = UpdatesFor(experiment.demonstrations().cloning_samples());
}

Phase Plan::PhaseOf(int64_t update) const {
  if (update < teacher_updates) return Phase::kTeacher;
  if (update < cloning_updates) return Phase::kCloning;
  const bool is_over = distillation_updates && update >= teacher_updates + *distillation_updates;
  return teacher_updates == 0 || is_over ? Phase::kPpo : Phase::kDistillation;
}

Plan::Plan(const proto::EvaluationUnit& evaluation)
    : envs(evaluation.episodes()), shard_envs(kUnitEpisodes), steps(1), lag(0), budget(envs) {}

}  // namespace landfall::rollout
