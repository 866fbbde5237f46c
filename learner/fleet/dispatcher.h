#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/rollout/blueprint.h"
#include "common/telemetry/metrics.h"
#include "learner/fleet/rounds.h"
#include "proto/fleet.pb.h"

namespace landfall::learner {

using SharedMessage = std::shared_ptr<const proto::LearnerMessage>;

// The way to one worker. It is called with the dispatcher's lock held, and must not wait.
class WorkerLink {
 public:
  virtual ~WorkerLink() = default;
  virtual void Send(SharedMessage message) = 0;
};

// Hands the units of open jobs to workers, and gathers the results into rounds. Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(telemetry::Metrics& metrics);

  absl::StatusOr<int64_t> Join(const proto::Hello& hello, WorkerLink& link)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status Complete(int64_t worker, proto::Completion completion) ABSL_LOCKS_EXCLUDED(mutex_);
  void Leave(int64_t worker) ABSL_LOCKS_EXCLUDED(mutex_);

  int64_t Open(std::shared_ptr<const rollout::Blueprint> blueprint, int64_t first_round,
               std::vector<ShardStates> states) ABSL_LOCKS_EXCLUDED(mutex_);
  void Publish(int64_t job, const proto::PolicyVersion& version) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<std::optional<Round>> AwaitRound(int64_t job, absl::Duration timeout)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void Close(int64_t job) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Job {
    std::shared_ptr<const rollout::Blueprint> blueprint;
    Rounds rounds;
    SharedMessage opening;
    std::map<int64_t, SharedMessage> versions;
    absl::Status failure;
  };
  struct Assignment {
    int64_t job;
    UnitKey key;
  };
  struct Worker {
    proto::Hello hello;
    WorkerLink* link;
    std::map<int64_t, Assignment> assignments;
    std::map<int64_t, std::set<int64_t>> cached;
  };

  void Dispatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  int64_t next_id_ ABSL_GUARDED_BY(mutex_) = 1;
  std::map<int64_t, Job> jobs_ ABSL_GUARDED_BY(mutex_);
  std::map<int64_t, Worker> workers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace landfall::learner
