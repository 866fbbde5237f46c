#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "common/base/thread_pool.h"
#include "learner/replicas/route.h"
#include "proto/control.pb.h"
#include "proto/replica.pb.h"

namespace landfall::learner {

// One replica's stream, as the learner sees it: what the replica has said, and a way to send it
// more. Thread-safe.
class RemoteReplica {
 public:
  using Write = std::function<void(const proto::ToReplica&)>;

  // `route` leads to the replica. `write` may block, and is called on a thread of this object's.
  RemoteReplica(const proto::ReplicaHello& hello, Route route, Write write);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] proto::ReplicaInfo Describe() const;

  // `compose` runs on the writing thread, so that a large message does not hold up the caller.
  void Send(std::function<void(proto::ToReplica&)> compose) ABSL_LOCKS_EXCLUDED(mutex_);

  // Whether its stream is open and has not been silent for kBriefSilence.
  [[nodiscard]] bool IsAlive() const;
  [[nodiscard]] bool has_left() const { return has_left_; }

  // What it has said of a job. It is heard only between OpenJob and CloseJob.
  void OpenJob(int64_t job) ABSL_LOCKS_EXCLUDED(mutex_);
  std::optional<proto::JobAccepted> Acceptance(int64_t job) ABSL_LOCKS_EXCLUDED(mutex_);
  proto::GroupStatus StatusOf(int64_t job, int64_t group) ABSL_LOCKS_EXCLUDED(mutex_);
  std::optional<std::string> TakeGathered(int64_t job, int64_t group) ABSL_LOCKS_EXCLUDED(mutex_);
  void CloseJob(int64_t job) ABSL_LOCKS_EXCLUDED(mutex_);

  // The rest is for the stream's service.

  // `message` may be a piece.
  void Hear(const proto::FromReplica& message) ABSL_LOCKS_EXCLUDED(mutex_);
  // Call it after each kSilenceTick. Returns false once the stream should be ended.
  bool Tick() ABSL_LOCKS_EXCLUDED(mutex_);
  // After it returns, `write` is not called again.
  void Leave() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct JobReports {
    std::optional<proto::JobAccepted> acceptance;
    proto::GroupStatus status;
    std::optional<proto::Gather> gather;
  };

  const std::string name_;
  const std::string address_;
  const absl::Time joined_at_;
  const int threads_;
  const Route route_;
  const Write write_;
  std::atomic<int> silent_ticks_ = 0;
  std::atomic<int> ticks_ = 0;
  std::atomic<bool> has_left_ = false;

  absl::Mutex mutex_;
  std::map<int64_t, JobReports> jobs_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<ThreadPool> writer_ ABSL_GUARDED_BY(mutex_) = std::make_unique<ThreadPool>(1);
};

}  // namespace landfall::learner
