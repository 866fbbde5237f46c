#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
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
  // The most that the batches of one experiment may take.
  size_t experiment_bytes = std::numeric_limits<size_t>::max();
};

// One experiment, or the members of a sweep.
struct Submission {
  int size = 1;
  // Makes them one at a time, since each may hold a large model.
  std::function<absl::StatusOr<proto::SubmitRequest>(int index)> member;
  // Whether the caller has gone.
  std::function<bool()> is_cancelled;
};

// The experiments of a learner service. It runs the queued ones in turn, each on a thread of its
// own, and stores every change before it acknowledges it. While the disk is full or takes no
// writes, it runs none. Thread-safe.
class Queue {
 public:
  // Goes on with whatever was queued or running.
  Queue(std::unique_ptr<QueueStore> store, Resources resources, const QueueOptions& options);
  ~Queue() { Close(); }

  // Saves the running experiments, which stay queued for the next start, and starts no more.
  void Close() ABSL_LOCKS_EXCLUDED(mutex_);

  // As control.proto describes them.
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
    // Its progress. The state is the entry's.
    proto::Summary summary;
    // Whether a thread has it. It is not deleted meanwhile, so that thread's reference lasts.
    bool running = false;
    // After a failure that may pass, such as a full disk, it stays queued and is tried again.
    absl::Status setback;
    int failed_compiles = 0;
    // The last wait between two tries that saved nothing.
    absl::Duration backoff;
    absl::Time next_try = absl::InfinitePast();
    // The free space that it lacked, until the disk has that much.
    size_t wanted_bytes = 0;
  };

  // A member of a submission. It is not staged if an earlier request has queued it.
  struct Candidate {
    proto::QueueEntry entry;
    std::optional<StagedExperiment> staged;
  };

  // The table of experiments, in queue.cc.
  void Load(int64_t id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Experiment*> Find(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Each experiment once, in the order of `ids`.
  absl::StatusOr<std::vector<int64_t>> FindAll(const Ids& ids, bool allow_missing)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  proto::Summary Describe(const Experiment& experiment) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Changes the entry only if it can be stored. Call Recount afterwards.
  absl::Status Change(Experiment& experiment, const proto::QueueEntry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status RemoveAll(const proto::DeleteExperimentsRequest& request)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void Recount() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Admitting new ones, in queue_submit.cc.
  absl::StatusOr<Candidate> Prepare(proto::SubmitRequest request, int64_t staged_before)
      ABSL_LOCKS_EXCLUDED(mutex_, compiling_);
  absl::StatusOr<proto::ExperimentList> Enqueue(std::vector<Candidate>& candidates)
      ABSL_LOCKS_EXCLUDED(mutex_, committing_);
  // Null if no experiment has the entry's request id.
  absl::StatusOr<const Experiment*> FindEarlierSubmission(const proto::QueueEntry& entry)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckRoom(int64_t more) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckMemory(const rollout::TaskSpec& task_spec) const;

  // Running them, in queue_run.cc.
  void RunExperiments() ABSL_LOCKS_EXCLUDED(mutex_);
  Experiment* TakeNext() ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Recompile(Experiment& experiment)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // OK once it has used its budget, and Cancelled if it was stopped. `checkpoint_bytes` is set to
  // about the size of its checkpoints, if it gets far enough to tell.
  absl::Status Train(Experiment& experiment, size_t& checkpoint_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  // Puts the disk's fault in the place of `failure`, if the disk has one.
  absl::Status Diagnose(Experiment& experiment, const absl::Status& failure,
                        size_t checkpoint_bytes) ABSL_LOCKS_EXCLUDED(mutex_);
  void Conclude(Experiment& experiment, const absl::Status& outcome) ABSL_LOCKS_EXCLUDED(mutex_);
  void SetBack(Experiment& experiment, const absl::Status& setback)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WatchDisk() ABSL_LOCKS_EXCLUDED(mutex_);
  // Probes the disk, pauses or continues the queue, and returns the disk's fault.
  absl::Status CheckDisk() ABSL_LOCKS_EXCLUDED(mutex_, probing_);

  const std::unique_ptr<QueueStore> store_;
  const Resources resources_;
  const QueueOptions options_;
  telemetry::SeriesGroup series_;
  prometheus::Counter& setbacks_ = series_.Counter(
      "queue_setbacks_total",
      "Times that an experiment was put back in the queue or held there, as by a full disk.");
  prometheus::Gauge& paused_ =
      series_.Gauge("queue_paused", "1 while a full or read-only disk pauses the queue.");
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
  // Queued and not yet taken.
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  // Unless this is OK, the queue is paused.
  absl::Status disk_fault_ ABSL_GUARDED_BY(mutex_);
  // No experiment starts before this, even if the disk seems well again.
  absl::Time next_start_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  absl::CondVar changed_;
  std::vector<std::jthread> threads_;
};

}  // namespace landfall::learner
