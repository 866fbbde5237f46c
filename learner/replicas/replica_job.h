#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "common/base/thread_pool.h"
#include "common/telemetry/metrics.h"
#include "learner/replicas/route.h"
#include "learner/replicas/sum_process.h"
#include "learner/training/agent.h"
#include "proto/replica.pb.h"

namespace landfall::learner {

// What a replica does for one run. It holds only caches: a copy of the agent, and the trajectories
// that it has been sent. The work is done on a thread of its own, so no method blocks. Thread-safe.
class ReplicaJob {
 public:
  // What all of a session's jobs share. It must outlive them.
  struct Context {
    ThreadPool& pool;
    // The route to the learner.
    Route route;
    std::function<void(proto::FromReplica)> send;
    prometheus::Counter& updates;
    prometheus::Counter& busy_seconds;
  };

  ReplicaJob(const Context& context, proto::OfferJob offer);
  // Waits for the step under way, if there is one.
  ~ReplicaJob();

  // Takes a FormGroup, a Gather, a ShardSamples, a Learn or a Disband.
  void Handle(proto::ToReplica message) ABSL_LOCKS_EXCLUDED(mutex_);

  // Sends the GroupStatus, if there is a group.
  void Report() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  void Accept(const proto::OfferJob& offer);
  // Queues work for the present group. It is skipped if that has ended, and its error is reported.
  void Schedule(std::function<absl::Status()> work) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Form(const proto::FormGroup& form) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<std::string> Gather(int64_t group, std::string_view own)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status Check(int64_t group, double waiting_seconds) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status Learn(const proto::Learn& learn) ABSL_LOCKS_EXCLUDED(mutex_);

  const Context& context_;
  const int64_t id_;
  // Only `thread_` touches these.
  std::shared_ptr<const rollout::TaskSpec> task_spec_;
  ppo::Executor executor_;
  std::optional<Agent> agent_;
  std::unique_ptr<SumProcess> sums_;

  absl::Mutex mutex_;
  // Its `group` is 0 while there is none.
  proto::GroupStatus status_ ABSL_GUARDED_BY(mutex_);
  // When the present wait began, and when it was last known to go on.
  double waiting_since_ ABSL_GUARDED_BY(mutex_) = 0;
  double waiting_until_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<std::string> gathered_ ABSL_GUARDED_BY(mutex_);
  std::map<UnitKey, SharedTrajectory> trajectories_ ABSL_GUARDED_BY(mutex_);

  ThreadPool thread_{1};
};

}  // namespace landfall::learner
