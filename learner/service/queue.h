#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/base/isolate.h"
#include "learner/service/queue_store.h"
#include "learner/training/trainer.h"
#include "proto/control.pb.h"

namespace landfall::learner {

inline constexpr int kMaxQueuedExperiments = 10'000;

struct QueueOptions {
  int max_running = 2;
  IsolationLimits compile_limits;
  // The most that the batches of one experiment may take.
  size_t experiment_bytes = std::numeric_limits<size_t>::max();
};

// The experiments of a learner service. It runs the queued ones in turn, each on a thread of its
// own, and stores every change before it acknowledges it. Thread-safe.
class Queue {
 public:
  // Goes on with whatever was queued or running.
  Queue(QueueStore store, Resources resources, const QueueOptions& options);
  ~Queue() { Close(); }

  // Saves the running experiments, which stay queued for the next start, and starts no more.
  void Close() ABSL_LOCKS_EXCLUDED(mutex_);

  // As control.proto describes them.
  absl::StatusOr<proto::Summary> Submit(const proto::SubmitRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::Summary> Stop(const std::string& id) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::Summary> Resume(const proto::ResumeRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::Summary> GetStatus(const std::string& id) ABSL_LOCKS_EXCLUDED(mutex_);
  proto::ExperimentList List() ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<store::RunFolder> RunOf(const std::string& id) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Experiment {
    int64_t id = 0;
    proto::QueueEntry entry;
    // Its progress. The state is the entry's.
    proto::Summary summary;
    // Whether a thread has it.
    bool running = false;
    // After a failure that may pass, such as a full disk, it stays queued and is tried again.
    absl::Status setback;
    int failed_compiles = 0;
    absl::Time next_try = absl::InfinitePast();
  };

  void Load(int64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Experiment*> Find(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<std::optional<proto::Summary>> FindEarlierSubmission(
      const proto::QueueEntry& entry) ABSL_LOCKS_EXCLUDED(mutex_);
  proto::Summary Describe(const Experiment& experiment) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Changes the entry only if it can be stored.
  absl::Status Change(Experiment& experiment, const proto::QueueEntry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Recount() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  void RunExperiments() ABSL_LOCKS_EXCLUDED(mutex_);
  Experiment* TakeNext() ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<std::shared_ptr<const rollout::Blueprint>> Recompile(Experiment& experiment)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // OK once it has succeeded, and Cancelled if it was stopped.
  absl::Status Train(Experiment& experiment) ABSL_LOCKS_EXCLUDED(mutex_);
  void Conclude(Experiment& experiment, const absl::Status& outcome) ABSL_LOCKS_EXCLUDED(mutex_);

  const QueueStore store_;
  const Resources resources_;
  const QueueOptions options_;
  telemetry::SeriesGroup series_;
  prometheus::Counter& setbacks_ =
      series_.Counter("queue_setbacks_total",
                      "Times that an experiment was put back in the queue, as by a full disk.");
  std::map<std::string, prometheus::Gauge*> by_state_;
  std::atomic<bool> closing_ = false;

  // Submissions take turns, which bounds the child processes and makes a retry wait for its
  // original.
  absl::Mutex submitting_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex mutex_;
  // Never erased from, so pointers into it last.
  std::map<int64_t, Experiment> experiments_ ABSL_GUARDED_BY(mutex_);
  int64_t last_turn_ ABSL_GUARDED_BY(mutex_) = 0;
  // Queued and not yet taken.
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::CondVar changed_;
  std::vector<std::jthread> threads_;
};

}  // namespace landfall::learner
