#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/rpc/model_cache.h"
#include "common/telemetry/metrics.h"
#include "learner/fleet/fleet_job.h"
#include "proto/control.pb.h"
#include "proto/fleet.pb.h"

namespace landfall::learner {

// Sends messages to one worker. Send is called with the dispatcher's lock held, and must not block.
class WorkerLink {
 public:
  virtual ~WorkerLink() = default;
  virtual void Send(SharedMessage message) = 0;
};

// One connected worker: what it holds, what it has been sent and how fast it is. Times are seconds
// on the dispatcher's clock. Not thread-safe.
class FleetWorker {
 public:
  struct Assignment {
    int64_t job;
    UnitKey key;
    bool suspect;
    double issued;
    double due;
  };

  // Sends the worker its Welcome. `link` must outlive this object.
  FleetWorker(int64_t id, const proto::Hello& hello, const std::string& address, WorkerLink& link,
              telemetry::Metrics& metrics, double now);

  [[nodiscard]] bool HasRoom(double now) const {
    return !info_.draining() && !info_.silent() && now >= backoff_end_ &&
           std::ssize(assignments_) < capacity_;
  }
  [[nodiscard]] int idle_threads() const;

  // How long from now the worker would take to deliver one more unit of `job`.
  [[nodiscard]] double ExpectedSeconds(const FleetJob& job, double now) const;

  // Sends the unit, preceded by the model, the job and the policy version if the worker lacks them.
  void Assign(FleetJob& job, const FleetJob::Choice& choice, double now, double due);

  // Closes the assignment that `completion` answers. Returns nullopt if no such assignment is open.
  std::optional<Assignment> Finish(const proto::Completion& completion);

  void CloseJob(int64_t job);
  void BackOffUntil(double time) { backoff_end_ = time; }
  void StartDraining() { info_.set_draining(true); }
  void SetSilent(bool silent) { info_.set_silent(silent); }

  [[nodiscard]] const std::map<int64_t, Assignment>& assignments() const { return assignments_; }
  // The worker's identity and totals. Describe adds what changes with time.
  [[nodiscard]] const proto::WorkerInfo& info() const { return info_; }
  [[nodiscard]] proto::WorkerInfo Describe(double now) const;

  int refusals = 0;

 private:
  struct KnownJob {
    std::set<int64_t> versions;
    std::optional<double> unit_seconds;
  };

  WorkerLink& link_;
  proto::WorkerInfo info_;
  int capacity_;
  double joined_;
  double backoff_end_ = 0;
  rpc::ModelCache models_;
  std::map<int64_t, KnownJob> jobs_;
  // The open assignments by id, which puts the oldest first.
  std::map<int64_t, Assignment> assignments_;
  int64_t next_assignment_ = 1;

  telemetry::SeriesGroup series_;
  prometheus::Counter& samples_;
  prometheus::Counter& busy_seconds_;
};

}  // namespace landfall::learner
