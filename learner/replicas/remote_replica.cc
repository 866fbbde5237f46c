#include "learner/replicas/remote_replica.h"

#include <utility>

#include "absl/time/clock.h"
#include "common/base/text.h"
#include "common/rpc/liveness.h"

namespace landfall::learner {

RemoteReplica::RemoteReplica(const proto::ReplicaHello& hello, Route route, Write write)
    : name_(PrintableText(hello.name(), 80)),
      address_(PrintableText(hello.address(), 80)),
      joined_at_(absl::Now()),
      threads_(hello.threads()),
      route_(std::move(route)),
      write_(std::move(write)) {}

proto::ReplicaInfo RemoteReplica::Describe() const {
  proto::ReplicaInfo info;
  info.set_name(name_);
  info.set_address(address_);
  info.set_threads(threads_);
  info.set_connected_seconds(absl::ToDoubleSeconds(absl::Now() - joined_at_));
  info.set_silent(!IsAlive());
  return info;
}

void RemoteReplica::Send(std::function<void(proto::ToReplica&)> compose) {
  const absl::MutexLock lock(mutex_);
  if (writer_ == nullptr) return;
  writer_->Schedule([this, compose = std::move(compose)] {
    proto::ToReplica message;
    compose(message);
    write_(message);
  });
}

bool RemoteReplica::IsAlive() const {
  return !has_left_ && silent_ticks_.load() * rpc::kSilenceTick < rpc::kBriefSilence;
}

void RemoteReplica::OpenJob(int64_t job) {
  const absl::MutexLock lock(mutex_);
  jobs_[job] = {};
}

std::optional<proto::JobAccepted> RemoteReplica::Acceptance(int64_t job) {
  const absl::MutexLock lock(mutex_);
  return jobs_.at(job).acceptance;
}

proto::GroupStatus RemoteReplica::StatusOf(int64_t job, int64_t group) {
  const absl::MutexLock lock(mutex_);
  const proto::GroupStatus& status = jobs_.at(job).status;
  return status.group() == group ? status : proto::GroupStatus();
}

std::optional<std::string> RemoteReplica::TakeGathered(int64_t job, int64_t group) {
  const absl::MutexLock lock(mutex_);
  const std::optional<proto::Gather> gather = std::exchange(jobs_.at(job).gather, std::nullopt);
  return gather && gather->group() == group ? std::optional(gather->data()) : std::nullopt;
}

void RemoteReplica::CloseJob(int64_t job) {
  Send([job](proto::ToReplica& message) { message.mutable_close_job()->set_job(job); });
  const absl::MutexLock lock(mutex_);
  jobs_.erase(job);
}

void RemoteReplica::Hear(const proto::FromReplica& message) {
  silent_ticks_ = 0;
  const absl::MutexLock lock(mutex_);
  for (auto& [job, reports] : jobs_) {
    if (message.job_accepted().job() == job) reports.acceptance = message.job_accepted();
    if (message.group_status().job() == job) reports.status = message.group_status();
    if (message.gather().job() == job) reports.gather = message.gather();
  }
}

bool RemoteReplica::Tick() {
  if (++ticks_ % (rpc::kHeartbeatInterval / rpc::kSilenceTick) == 0)
    Send([](proto::ToReplica& message) { message.mutable_heartbeat(); });
  return ++silent_ticks_ * rpc::kSilenceTick < rpc::kLongestSilence;
}

void RemoteReplica::Leave() {
  has_left_ = true;
  // It is destroyed after the lock has been released, since that waits for a write.
  std::unique_ptr<ThreadPool> writer;
  const absl::MutexLock lock(mutex_);
  writer = std::move(writer_);
}

}  // namespace landfall::learner
