#pragma once

#include <memory>
#include <string>

#include "learner/training/agent.h"
#include "learner/training/open_run.h"
#include "task/curriculum/curriculum.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::fuzz {

// A run of one small shard, after its first round.
struct SmallRun {
  static const SmallRun& Get() {
    static const SmallRun run;
    return run;
  }

  // The first update, with what else the learner does with a result.
  [[nodiscard]] proto::Checkpoint After(const proto::UnitResult& round) const {
    proto::Checkpoint checkpoint = first;
    task::Curriculum curriculum(task->curriculum_spec, task->experiment().curriculum().adr(), 2,
                                {});
    for (const proto::EpisodeRecord& episode : round.episodes()) curriculum.Add(episode);
    curriculum.Advance();
    learner::Agent agent(*task_spec);
    agent.Learn(std::vector{Shared(round.trajectory())}, 0).IgnoreError();
    *checkpoint.mutable_learner() = agent.Save();
    *checkpoint.mutable_curriculum() = curriculum.Save();
    checkpoint.mutable_totals()->set_updates(1);
    checkpoint.add_shard_states(round.states());
    return checkpoint;
  }

  [[nodiscard]] absl::StatusOr<proto::UnitResult> Round(const proto::PolicyVersion& version,
                                                        const std::string& states) const {
    const auto actor = rollout::Actor::Create(*task, version);
    if (!actor.ok()) return actor.status();
    proto::Unit unit;
    unit.set_round(states.empty() ? 0 : 1);
    unit.set_states(states);
    return rollout::TrainingRunner(task).Run(*actor, unit);
  }

  std::shared_ptr<const task::Task> task =
      TaskOf(kCartpole, {"rollout={envs: 2, steps: 6}", "network={actor: [2], critic: [2]}",
                         "episode.length_s=0.08", "randomizers.kp_scale.range=1",
                         "curriculum.window_episodes=2",
                         "curriculum.adr={pinned_share: 0.5, window_episodes: 1}",
                         "curriculum.adr.limits.kp_scale=[0.5, 2]"});
  std::shared_ptr<const rollout::TaskSpec> task_spec =
      std::make_shared<const rollout::TaskSpec>(rollout::TaskSpec::Of(task));
  proto::Checkpoint first = learner::FirstCheckpoint(*task_spec).value();
  proto::UnitResult result = Round(first.versions(0), "").value();
  TempFolder folder;
};

}  // namespace landfall::fuzz
