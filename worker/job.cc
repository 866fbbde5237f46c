#include "worker/job.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "task/rollout/evaluation_runner.h"
#include "worker/isolated_unit.h"

namespace landfall::worker {

absl::StatusOr<proto::UnitResult> RunEvaluation(const std::shared_ptr<const task::Task>& task,
                                                const rollout::Actor& actor,
                                                const proto::Unit& unit,
                                                const std::atomic<bool>& cancel) {
  const sim::EngineKind engine = rollout::EngineOf(unit.evaluation());
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(*task, engine));
  rollout::EvaluationRunner runner(task, engine);
  ABSL_ASSIGN_OR_RETURN(const auto episodes, runner.Run(actor, unit.evaluation(), cancel));
  proto::UnitResult result;
  result.set_round(unit.round());
  result.set_shard(unit.shard());
  result.mutable_episodes()->Assign(episodes.begin(), episodes.end());
  return result;
}

void Job::AddVersion(proto::JobVersion message) {
  const auto version = std::make_shared<Version>();
  version->message = std::move(*message.mutable_version());
  const absl::MutexLock lock(mutex_);
  versions_.erase(versions_.begin(), versions_.lower_bound(message.oldest_needed()));
  versions_[version->message.number()] = version;
  const rollout::Plan plan(bundle_.experiment());
  std::erase_if(kept_, [&](const auto& kept) {
    return plan.VersionOf(kept.second.round) < message.oldest_needed();
  });
}

absl::StatusOr<proto::UnitResult> Job::Run(const proto::Assignment& assignment) {
  std::shared_ptr<Version> version;
  {
    const absl::MutexLock lock(mutex_);
    const auto found = versions_.find(assignment.unit().policy_version());
    if (closed_ || found == versions_.end())
      return absl::CancelledError("the unit is no longer needed");
    version = found->second;
  }
  if (!assignment.suspect()) return RunHere(*version, assignment);
  proto::IsolatedUnit isolated;
  *isolated.mutable_bundle() = bundle_;
  *isolated.mutable_version() = version->message;
  *isolated.mutable_unit() = assignment.unit();
  return RunInChild(isolated, closed_);
}

absl::StatusOr<proto::UnitResult> Job::RunHere(Version& version,
                                               const proto::Assignment& assignment) {
  const proto::Unit& unit = assignment.unit();
  std::call_once(compiled_, [this] { task_ = task::CompileTask(bundle_); });
  ABSL_RETURN_IF_ERROR(task_.status());
  std::call_once(version.prepared,
                 [&] { version.actor = rollout::Actor::Create(**task_, version.message); });
  ABSL_RETURN_IF_ERROR(version.actor.status());
  if (unit.has_evaluation()) return RunEvaluation(*task_, *version.actor, unit, closed_);

  std::unique_ptr<rollout::TrainingRunner> runner;
  KeptStates kept;
  {
    const absl::MutexLock lock(mutex_);
    if (const auto found = kept_.find(unit.shard());
        found != kept_.end() && found->second.round == unit.round())
      kept = std::move(kept_.extract(found).mapped());
    if (assignment.has_kept_states() && kept.states.empty())
      return absl::CancelledError("the worker no longer has the shard's states");
    if (!idle_runners_.empty()) {
      runner = std::move(idle_runners_.back());
      idle_runners_.pop_back();
    }
  }
  if (runner == nullptr) runner = std::make_unique<rollout::TrainingRunner>(*task_);
  ABSL_ASSIGN_OR_RETURN(proto::UnitResult result,
                        runner->Run(*version.actor, unit, closed_, kept.states));
  kept.round = unit.round() + 1;
  kept.states.assign(runner->whole_states().begin(), runner->whole_states().end());
  const absl::MutexLock lock(mutex_);
  if (KeptStates& before = kept_[unit.shard()]; before.round < kept.round) before = std::move(kept);
  idle_runners_.push_back(std::move(runner));
  return result;
}

}  // namespace landfall::worker
