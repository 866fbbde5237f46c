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
  if (!assignment.suspect()) return RunHere(*version, assignment.unit());
  proto::IsolatedUnit isolated;
  *isolated.mutable_bundle() = bundle_;
  *isolated.mutable_version() = version->message;
  *isolated.mutable_unit() = assignment.unit();
  return RunInChild(isolated, closed_);
}

absl::StatusOr<proto::UnitResult> Job::RunHere(Version& version, const proto::Unit& unit) {
  std::call_once(compiled_, [this] { task_ = task::CompileTask(bundle_); });
  ABSL_RETURN_IF_ERROR(task_.status());
  std::call_once(version.prepared,
                 [&] { version.actor = rollout::Actor::Create(**task_, version.message); });
  ABSL_RETURN_IF_ERROR(version.actor.status());
  if (unit.has_evaluation()) return RunEvaluation(*task_, *version.actor, unit, closed_);

  std::unique_ptr<rollout::TrainingRunner> runner;
  if (const absl::MutexLock lock(mutex_); !idle_runners_.empty()) {
    runner = std::move(idle_runners_.back());
    idle_runners_.pop_back();
  }
  if (runner == nullptr) runner = std::make_unique<rollout::TrainingRunner>(*task_);
  absl::StatusOr<proto::UnitResult> result = runner->Run(*version.actor, unit, closed_);
  const absl::MutexLock lock(mutex_);
  if (result.ok()) idle_runners_.push_back(std::move(runner));
  return result;
}

}  // namespace landfall::worker
