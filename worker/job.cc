#include "worker/job.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace landfall::worker {

Job::Job(proto::Bundle bundle) : task_(task::CompileTask(std::move(bundle))) {}

void Job::AddVersion(const proto::JobVersion& message) {
  if (!task_.ok()) return;
  auto actor = std::make_shared<const absl::StatusOr<rollout::Actor>>(
      rollout::Actor::Create(**task_, message.version()));
  const absl::MutexLock lock(mutex_);
  versions_.erase(versions_.begin(), versions_.lower_bound(message.oldest_needed()));
  versions_[message.version().number()] = std::move(actor);
}

absl::StatusOr<proto::TrainingResult> Job::Run(const proto::TrainingUnit& unit) {
  if (!task_.ok()) return task_.status();
  std::shared_ptr<const absl::StatusOr<rollout::Actor>> actor;
  std::unique_ptr<rollout::TrainingRunner> runner;
  {
    const absl::MutexLock lock(mutex_);
    const auto found = versions_.find(unit.policy_version());
    if (found == versions_.end()) {
      return absl::NotFoundError(
          absl::StrCat("policy version ", unit.policy_version(), " is not here"));
    }
    actor = found->second;
    if (!actor->ok()) return actor->status();
    if (!idle_runners_.empty()) {
      runner = std::move(idle_runners_.back());
      idle_runners_.pop_back();
    }
  }
  if (runner == nullptr) runner = std::make_unique<rollout::TrainingRunner>(*task_);
  absl::StatusOr<proto::TrainingResult> result = runner->Run(**actor, unit);
  const absl::MutexLock lock(mutex_);
  if (result.ok()) idle_runners_.push_back(std::move(runner));
  return result;
}

}  // namespace landfall::worker
