#include "learner/fleet/dispatcher.h"

#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/rpc/settings.h"
#include "learner/fleet/result_check.h"

namespace landfall::learner {

Dispatcher::Dispatcher(telemetry::Metrics& /*metrics*/) {}

absl::StatusOr<int64_t> Dispatcher::Join(const proto::Hello& hello, WorkerLink& link) {
  if (hello.protocol() != rpc::kProtocolVersion)
    return absl::FailedPreconditionError("another protocol");
  const absl::MutexLock lock(mutex_);
  const int64_t id = next_id_++;
  workers_.emplace(id, Worker{hello, &link});
  auto welcome = std::make_shared<proto::LearnerMessage>();
  welcome->mutable_welcome();
  link.Send(welcome);
  LOG(INFO) << "worker " << Quoted(hello.name()) << " joined";
  Dispatch();
  return id;
}

absl::Status Dispatcher::Complete(int64_t worker, proto::Completion completion) {
  const absl::MutexLock lock(mutex_);
  auto node = workers_.at(worker).assignments.extract(completion.assignment());
  if (node.empty()) return absl::InvalidArgumentError("a unit that was never issued");
  const auto [job_id, key] = node.mapped();
  if (const auto found = jobs_.find(job_id); found != jobs_.end()) {
    Job& job = found->second;
    job.failure.Update(completion.has_error()
                           ? absl::InternalError(completion.error())
                           : CheckResult(*job.blueprint, key, completion.result()));
    if (job.failure.ok()) job.rounds.Accept(key, std::move(*completion.mutable_result()));
  }
  Dispatch();
  return absl::OkStatus();
}

void Dispatcher::Leave(int64_t worker) {
  const absl::MutexLock lock(mutex_);
  const auto node = workers_.extract(worker);
  if (node.empty()) return;
  for (const auto& [id, assignment] : node.mapped().assignments) {
    if (const auto job = jobs_.find(assignment.job); job != jobs_.end())
      job->second.rounds.GiveBack(assignment.key);
  }
  Dispatch();
}

int64_t Dispatcher::Open(std::shared_ptr<const rollout::Blueprint> blueprint, int64_t first_round,
                         std::vector<ShardStates> states) {
  const absl::MutexLock lock(mutex_);
  const int64_t id = next_id_++;
  auto opening = std::make_shared<proto::LearnerMessage>();
  opening->mutable_open_job()->set_job(id);
  *opening->mutable_open_job()->mutable_bundle() = blueprint->bundle;
  Rounds rounds(rollout::Plan(blueprint->experiment()), first_round, std::move(states));
  jobs_.emplace(id, Job{std::move(blueprint), std::move(rounds), std::move(opening)});
  return id;
}

void Dispatcher::Publish(int64_t id, const proto::PolicyVersion& version) {
  const absl::MutexLock lock(mutex_);
  Job& job = jobs_.at(id);
  auto message = std::make_shared<proto::LearnerMessage>();
  message->mutable_job_version()->set_job(id);
  message->mutable_job_version()->set_oldest_needed(job.rounds.OldestNeededVersion());
  *message->mutable_job_version()->mutable_version() = version;
  job.versions.erase(job.versions.begin(),
                     job.versions.lower_bound(job.rounds.OldestNeededVersion()));
  job.versions[version.number()] = std::move(message);
  job.rounds.Publish(version.number());
  Dispatch();
}

absl::StatusOr<std::optional<Round>> Dispatcher::AwaitRound(int64_t id, absl::Duration timeout) {
  const absl::MutexLock lock(mutex_);
  Job& job = jobs_.at(id);
  const auto has_news = [&job] { return !job.failure.ok() || job.rounds.HasCompleteRound(); };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&has_news), timeout)) return std::nullopt;
  if (!job.failure.ok()) return job.failure;
  return job.rounds.TakeCompleteRound();
}

void Dispatcher::Close(int64_t job) {
  const absl::MutexLock lock(mutex_);
  jobs_.erase(job);
}

void Dispatcher::Dispatch() {
  for (auto& [worker_id, worker] : workers_) {
    for (auto& [job_id, job] : jobs_) {
      while (std::ssize(worker.assignments) < worker.hello.capacity()) {
        const std::optional<UnitKey> key = job.rounds.Take();
        if (!key) break;
        auto message = std::make_shared<proto::LearnerMessage>();
        proto::Assignment& assignment = *message->mutable_assignment();
        assignment.set_id(next_id_++);
        assignment.set_job(job_id);
        *assignment.mutable_unit() = job.rounds.UnitOf(*key);
        if (!worker.cached.contains(job_id)) worker.link->Send(job.opening);
        const int64_t version = assignment.unit().policy_version();
        if (worker.cached[job_id].insert(version).second)
          worker.link->Send(job.versions.at(version));
        worker.assignments.emplace(assignment.id(), Assignment{job_id, *key});
        worker.link->Send(std::move(message));
      }
    }
  }
}

}  // namespace landfall::learner
