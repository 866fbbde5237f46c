#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/store/run_state.h"
#include "learner/service/inspect.h"
#include "learner/service/queue_store.h"
#include "learner/training/trainer.h"
#include "proto/control.pb.h"

namespace landfall::learner {

inline constexpr int kMaxQueuedExperiments = 10'000;

struct QueueOptions {
  int max_running = 2;
  CompileLimits compile_limits;
  // The memory limit for the batches of one experiment.
  size_t experiment_bytes = std::numeric_limits<size_t>::max();
};

// One experiment, or the members of a sweep.
struct Submission {
  int size = 1;
  // Builds one member's request. Members are built one at a time, since each may hold a large
  // model.
  std::function<absl::StatusOr<proto::SubmitRequest>(int index)> member;
  // Whether the client has cancelled the call or disconnected.
  std::function<bool()> is_cancelled;
};

// The experiments of a learner service. It runs the queued ones in turn, each on a thread of its
// own, and stores every change before it acknowledges it. While the disk is full or unwritable, it
// runs no experiment. Thread-safe.
class Queue {
 public:
  // Loads the stored experiments, and continues those that were queued or running.
  Queue(std::unique_ptr<QueueStore> store, Resources resources, const QueueOptions& options);
  ~Queue() { Close(); }

  // Saves the running experiments, which stay queued for the next start, and starts no more.
  void Close() ABSL_LOCKS_EXCLUDED(mutex_);

  // These implement the calls of control.proto, which documents them.
  absl::StatusOr<proto::ExperimentList> Submit(const Submission& submission)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::ExperimentList> Stop(const proto::StopExperimentsRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::DeleteReport> Delete(const proto::DeleteExperimentsRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::Summary> Resume(const proto::ResumeRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<proto::Summary> GetStatus(const std::string& id) ABSL_LOCKS_EXCLUDED(mutex_);
  proto::ExperimentList List() ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<store::RunFolder> RunOf(const std::string& id) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  using Ids = google::protobuf::RepeatedPtrField<std::string>;

  struct Experiment {
    int64_t id = 0;
    proto::QueueEntry entry;
    // The experiment's progress. Its state is in `entry`, not here.
    proto::Summary summary;
    // Whether a thread is running it. A running experiment cannot be deleted, so that thread's
    // reference stays valid.
    bool running = false;
    // The last transient failure, such as a full disk. The experiment stays queued and is retried.
    absl::Status setback;
    int failed_compiles = 0;
    // The current delay between retries. It doubles until a try saves some progress.
    absl::Duration backoff;
    absl::Time next_try = absl::InfinitePast();
    // The free space that the experiment needs after it met a full disk. It returns to 0 once the
    // disk has that much.
    size_t wanted_bytes = 0;
    // Unless this is empty, it says why the experiment does not fit this learner's memory limit.
    // That limit is fixed, so the experiment stays queued and is not tried again before a restart.
    std::string memory_shortage;
  };

  // A member of a submission. It is not staged if an earlier request has queued it.
  struct Candidate {
    proto::QueueEntry entry;
    std::optional<StagedExperiment> staged;
  };

  // The table of experiments, in queue.cc.
  void Load(int64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Experiment*> Find(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Returns each experiment's id once, in the order of `ids`.
  absl::StatusOr<std::vector<int64_t>> FindAll(const Ids& ids, bool allow_missing)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  proto::Summary Describe(const Experiment& experiment) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Changes the entry only if it can be stored. Call Recount afterwards.
  absl::Status Change(Experiment& experiment, const proto::QueueEntry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status RemoveAll(const proto::DeleteExperimentsRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void Recount() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Admitting new experiments, in queue_submit.cc.
  absl::StatusOr<Candidate> Prepare(proto::SubmitRequest request, int64_t staged_before)
      ABSL_LOCKS_EXCLUDED(mutex_, compiling_);
  absl::StatusOr<proto::ExperimentList> Enqueue(std::vector<Candidate>& candidates)
      ABSL_LOCKS_EXCLUDED(mutex_, committing_);
  // Returns null if no experiment has the entry's request id.
  absl::StatusOr<const Experiment*> FindEarlierSubmission(const proto::QueueEntry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckRoom(int64_t more) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // `remedy` ends the error's message.
  absl::Status CheckMemory(const rollout::TaskSpec& task_spec, std::string_view remedy) const;

  // Running experiments, in queue_run.cc.
  void RunExperiments() ABSL_LOCKS_EXCLUDED(mutex_);
  Experiment* TakeNext() ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Recompile(Experiment& experiment)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // Returns OK once the experiment has used its budget, and Cancelled if it was stopped or must
  // wait for memory. `checkpoint_bytes` is set to about the size of its checkpoints, if it gets far
  // enough to tell.
  absl::Status Train(Experiment& experiment, size_t& checkpoint_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  // Probes the disk after a failed run. Returns the disk's fault if it has one, and otherwise
  // `failure`.
  absl::Status CheckDiskAfterFailure(Experiment& experiment, const absl::Status& failure,
                                     size_t checkpoint_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  void RecordOutcome(Experiment& experiment, const absl::Status& outcome)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void SetBack(Experiment& experiment, const absl::Status& setback)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WatchDisk() ABSL_LOCKS_EXCLUDED(mutex_);
  // Probes the disk, pauses or continues the queue, and returns the disk's fault.
  absl::Status CheckDisk() ABSL_LOCKS_EXCLUDED(mutex_, probing_);

  const std::unique_ptr<QueueStore> store_;
  const Resources resources_;
  const QueueOptions options_;
  telemetry::SeriesGroup series_;
  prometheus::Counter& setbacks_ =
      series_.Counter("queue_setbacks_total",
                      "How often a fault, such as a full disk, put an experiment back in the queue "
                      "or held it there.");
  prometheus::Gauge& paused_ =
      series_.Gauge("queue_paused", "1 while a full or read-only disk pauses the queue.");
  prometheus::Counter& failures_ =
      series_.Counter("queue_failures_total", "Experiments that failed since the learner started.");
  prometheus::Gauge& waiting_for_memory_ = series_.Gauge(
      "queue_waiting_for_memory", "Queued experiments that exceed the learner's memory limit.");
  // Only CheckDisk sets it, while it holds `probing_`.
  const telemetry::GaugeSetter set_free_bytes_ =
      series_.OptionalGauge("queue_disk_free_bytes", "The free space in the data folder.");
  std::map<store::RunState, prometheus::Gauge*> by_state_;
  std::atomic<bool> closing_ = false;

  // Submitted models are compiled in turn, which bounds the child processes.
  absl::Mutex compiling_;
  // Submissions are committed in turn, so that a retry finds its original. Deletions take it too.
  absl::Mutex committing_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex probing_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex mutex_;
  std::map<int64_t, Experiment> experiments_ ABSL_GUARDED_BY(mutex_);
  int64_t last_turn_ ABSL_GUARDED_BY(mutex_) = 0;
  // The number of experiments that are queued and not running.
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  // Unless this is OK, the queue is paused.
  absl::Status disk_fault_ ABSL_GUARDED_BY(mutex_);
  // No experiment starts before this, even if the disk probe succeeds again.
  absl::Time next_start_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  absl::CondVar changed_;
  std::vector<std::jthread> threads_;
};

}  // namespace landfall::learner
