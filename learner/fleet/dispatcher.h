#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "common/rpc/refusals.h"
#include "common/telemetry/metrics.h"
#include "learner/fleet/fleet_job.h"
#include "learner/fleet/fleet_worker.h"

namespace landfall::learner {

// Time summed over the threads of all workers, since the learner started.
struct FleetUsage {
  double thread_seconds = 0;
  // The part of `thread_seconds` in which a thread had no unit to run.
  double idle_seconds = 0;
};

double SteadySeconds();

// Hands the units of open jobs to workers and gathers the results into rounds. Jobs get equal
// shares of the workers' time. The units of a worker that leaves go to others, and so do copies of
// late ones. It knows nothing of the network. Thread-safe.
class Dispatcher {
 public:
  enum class Stream : uint8_t { kContinue, kFinish };

  explicit Dispatcher(telemetry::Metrics& metrics, std::function<double()> clock = SteadySeconds);

  // The calls from here to Leave are made for a worker's stream. After an error, kFinish or the
  // loss of its stream, call Leave; `link` must last until then.
  absl::StatusOr<int64_t> Join(const proto::Hello& hello, const std::string& address,
                               WorkerLink& link) ABSL_LOCKS_EXCLUDED(mutex_);
  absl::StatusOr<Stream> Complete(int64_t worker_id, proto::Completion completion)
      ABSL_LOCKS_EXCLUDED(mutex_);
  Stream Drain(int64_t worker_id) ABSL_LOCKS_EXCLUDED(mutex_);
  // SetSilent and NoteHeartbeat keep training from waiting for a worker that is frozen, or behind a
  // slow link. A silent worker gets no units. Its open units are duplicated, and so is a unit that
  // a heartbeat shows has not reached its worker after kBriefSilence. SetSilent may also be called
  // after Leave.
  void SetSilent(int64_t worker_id, bool silent) ABSL_LOCKS_EXCLUDED(mutex_);
  void NoteHeartbeat(int64_t worker_id, const proto::Heartbeat& heartbeat)
      ABSL_LOCKS_EXCLUDED(mutex_);
  void Leave(int64_t worker_id) ABSL_LOCKS_EXCLUDED(mutex_);

  // The calls from here to Close are made by a job's owner, such as a trainer. `states` has one
  // entry per shard, as for the constructor of Rounds.
  int64_t Open(std::shared_ptr<const rollout::TaskSpec> task_spec, int64_t first_round,
               std::vector<ShardStates> states, FleetJob::Listener listener = {})
      ABSL_LOCKS_EXCLUDED(mutex_);
  int64_t Open(std::shared_ptr<const rollout::TaskSpec> task_spec, Rounds rounds,
               FleetJob::Listener listener = {}) ABSL_LOCKS_EXCLUDED(mutex_);
  void Publish(int64_t job_id, const proto::PolicyVersion& version) ABSL_LOCKS_EXCLUDED(mutex_);
  // Returns the next complete round, or nullopt after `timeout`. Each call also looks for units
  // that have become late.
  absl::StatusOr<std::optional<Round>> AwaitRound(int64_t job_id, absl::Duration timeout)
      ABSL_LOCKS_EXCLUDED(mutex_);
  int ReceivedUnits(int64_t job_id) ABSL_LOCKS_EXCLUDED(mutex_);
  void Close(int64_t job_id) ABSL_LOCKS_EXCLUDED(mutex_);

  proto::WorkerList Workers() ABSL_LOCKS_EXCLUDED(mutex_);
  bool HasWorkers() ABSL_LOCKS_EXCLUDED(mutex_);
  FleetUsage Usage() ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  // Reads every byte of a result, so it holds the lock only to look the unit up.
  absl::Status Check(int64_t worker_id, const proto::Completion& completion)
      ABSL_LOCKS_EXCLUDED(mutex_);
  absl::Status ApplyCompletion(FleetWorker& worker, proto::Completion completion,
                               absl::Status verdict) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void NoteFailure(FleetWorker& worker, FleetJob& job, const FleetWorker::Assignment& assignment,
                   const proto::Completion& completion) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  FleetJob* FindJob(int64_t job_id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Release(const FleetWorker& worker, const FleetWorker::Assignment& assignment, bool suspect)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StopWaitingFor(const FleetWorker& worker, const FleetWorker::Assignment& assignment)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Hands out every unit that a worker has room for, and updates the metrics. Call it after a
  // change to the jobs or the workers.
  void Dispatch() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IssueOne(FleetJob& job, double now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void UpdateMetrics(double now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  telemetry::Metrics& metrics_;
  const std::function<double()> clock_;
  telemetry::SeriesGroup series_;
  prometheus::Gauge& worker_count_ = series_.Gauge("fleet_workers", "Connected workers.");
  prometheus::Gauge& threads_ = series_.Gauge("fleet_threads", "The threads of all workers.");
  prometheus::Gauge& idle_threads_ =
      series_.Gauge("fleet_idle_threads", "Threads with no unit to run.");
  prometheus::Gauge& ready_units_ =
      series_.Gauge("fleet_ready_units", "Units that wait for a worker.");
  prometheus::Counter& thread_seconds_ =
      series_.Counter("fleet_thread_seconds_total", "Thread time that workers offered.");
  prometheus::Counter& idle_seconds_ =
      series_.Counter("fleet_idle_seconds_total", "Thread time with no unit to run.");
  prometheus::Counter& lost_units_ = series_.Counter(
      "fleet_reissued_units_total", "Units that were handed out again.", {{"reason", "lost"}});
  prometheus::Counter& late_units_ = series_.Counter(
      "fleet_reissued_units_total", "Units that were handed out again.", {{"reason", "late"}});
  prometheus::Counter& refused_results_ =
      series_.Counter("fleet_refused_results_total", "Malformed or unasked-for results.");
  prometheus::Counter& dropped_workers_ = series_.Counter(
      "fleet_dropped_workers_total", "Workers that were dropped for their results.");
  rpc::Refusals refusals_{metrics_, "worker", {"build", "other"}};

  absl::Mutex mutex_;
  int64_t next_worker_ ABSL_GUARDED_BY(mutex_) = 1;
  int64_t next_job_ ABSL_GUARDED_BY(mutex_) = 1;
  std::map<int64_t, FleetJob> jobs_ ABSL_GUARDED_BY(mutex_);
  std::map<int64_t, FleetWorker> workers_ ABSL_GUARDED_BY(mutex_);
  // The virtual time of fair queueing: the start tag of the unit that was issued last.
  double virtual_time_ ABSL_GUARDED_BY(mutex_) = 0;
  double accounted_until_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace landfall::learner
