#include "learner/fleet/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/rpc/liveness.h"
#include "common/rpc/same_build.h"
#include "common/rpc/settings.h"
#include "learner/fleet/result_check.h"

namespace landfall::learner {
namespace {

constexpr int kMostWorkers = 4096;
constexpr int kRefusalsToDrop = 3;
constexpr double kLongestUnitS = 1e6;
constexpr double kBackoffS = 1;

absl::Status CheckHello(const proto::Hello& hello) {
  // Another build might simulate differently, which no check of its results could show.
  if (!rpc::IsOfThisBuild(hello)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the worker is Landfall ", PrintableText(hello.software_version(), 40), " with protocol ",
        hello.protocol(), ", and the learner is Landfall ", SoftwareVersion(), " with protocol ",
        rpc::kProtocolVersion, "; run the same build on both"));
  }
  if (hello.threads() < 1 || hello.capacity() < hello.threads() ||
      hello.capacity() > rpc::kMostCapacity) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the worker has ", hello.threads(), " threads and a capacity of ", hello.capacity(),
        " units; it needs 1 <= threads <= capacity <= ", rpc::kMostCapacity));
  }
  return absl::OkStatus();
}

Dispatcher::Stream StreamOf(const FleetWorker& worker) {
  return worker.info().draining() && worker.assignments().empty() ? Dispatcher::Stream::kFinish
                                                                  : Dispatcher::Stream::kContinue;
}

}  // namespace

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Dispatcher::Dispatcher(telemetry::Metrics& metrics, std::function<double()> clock)
    : metrics_(metrics), clock_(std::move(clock)), series_(metrics) {}

absl::StatusOr<int64_t> Dispatcher::Join(const proto::Hello& hello, const std::string& address,
                                         WorkerLink& link) {
  if (absl::Status refusal = CheckHello(hello); !refusal.ok()) {
    refusals_.Note(rpc::IsOfThisBuild(hello) ? "other" : "build", address, refusal);
    return refusal;
  }
  const absl::MutexLock lock(mutex_);
  if (workers_.size() >= kMostWorkers) {
    absl::Status refusal = absl::ResourceExhaustedError(
        absl::StrCat("the learner already has its limit of ", kMostWorkers, " workers"));
    refusals_.Note("other", address, refusal);
    return refusal;
  }
  const int64_t id = next_worker_++;
  const FleetWorker& worker =
      workers_.try_emplace(id, id, hello, address, link, metrics_, clock_()).first->second;
  LOG(INFO) << "worker " << worker.info().name() << " joined with " << hello.threads()
            << (hello.threads() == 1 ? " thread" : " threads")
            << (hello.metrics_address().empty()
                    ? ""
                    : " (metrics on " + PrintableText(hello.metrics_address(), 80) + ")");
  Dispatch();
  return id;
}

absl::StatusOr<Dispatcher::Stream> Dispatcher::Complete(int64_t worker_id,
                                                        proto::Completion completion) {
  const absl::Status verdict = Check(worker_id, completion);
  const absl::MutexLock lock(mutex_);
  FleetWorker& worker = workers_.at(worker_id);
  if (const absl::Status refusal = ApplyCompletion(worker, std::move(completion), verdict);
      !refusal.ok()) {
    LOG(WARNING) << "refused a result of worker " << worker.info().name() << ": "
                 << refusal.message();
    refused_results_.Increment();
    if (++worker.refusals >= kRefusalsToDrop) {
      dropped_workers_.Increment();
      worker.StartDraining();
      return absl::AbortedError(absl::StrCat(
          kRefusalsToDrop, " of its results were refused, the last because ", refusal.message()));
    }
  }
  Dispatch();
  return StreamOf(worker);
}

absl::Status Dispatcher::Check(int64_t worker_id, const proto::Completion& completion) {
  UnitKey key;
  std::shared_ptr<const rollout::TaskSpec> task_spec;
  proto::Unit unit;
  {
    const absl::MutexLock lock(mutex_);
    const auto& open = workers_.at(worker_id).assignments();
    const auto found = open.find(completion.assignment());
    FleetJob* job = found == open.end() ? nullptr : FindJob(found->second.job);
    // ApplyCompletion will not look at the result either.
    if (job == nullptr || completion.has_error() || completion.has_declined())
      return absl::OkStatus();
    key = found->second.key;
    task_spec = job->task_spec();
    unit = job->rounds().UnitOf(key, /*has_states=*/false);
  }
  return unit.has_evaluation() ? CheckEvaluation(*task_spec, unit.evaluation(), completion.result())
                               : CheckResult(*task_spec, key, completion.result());
}

absl::Status Dispatcher::ApplyCompletion(FleetWorker& worker, proto::Completion completion,
                                         absl::Status verdict) {
  if (!(completion.busy_seconds() >= 0 && completion.busy_seconds() < kLongestUnitS))
    completion.set_busy_seconds(0);
  const std::optional<FleetWorker::Assignment> assignment = worker.Finish(completion);
  if (!assignment)
    return absl::InvalidArgumentError("it is for a unit that this worker does not have open");
  FleetJob* job = FindJob(assignment->job);
  if (job == nullptr) return absl::OkStatus();
  if (completion.has_error() || completion.has_declined()) {
    NoteFailure(worker, *job, *assignment, completion);
    return absl::OkStatus();
  }
  if (verdict.ok()) {
    // A suspect unit ran in a child process, which has ended.
    job->Accept(assignment->key, std::move(*completion.mutable_result()), completion.busy_seconds(),
                assignment->suspect ? std::nullopt : std::optional(worker.info().id()));
  } else {
    Release(worker, *assignment, /*suspect=*/false);
  }
  return verdict;
}

void Dispatcher::NoteFailure(FleetWorker& worker, FleetJob& job,
                             const FleetWorker::Assignment& assignment,
                             const proto::Completion& completion) {
  if (!job.rounds().Awaits(assignment.key)) return;
  const std::string reason =
      PrintableText(completion.has_error() ? completion.error() : completion.declined());
  LOG_EVERY_N_SEC(WARNING, 5) << "worker " << worker.info().name()
                              << " could not run a unit: " << reason;
  if (completion.has_error() && assignment.suspect)
    job.RecordIsolatedFailure(assignment.key, worker.info().id(), workers_.size() == 1, reason);
  // The fault may be this worker's, so others get the first chance at the unit.
  if (completion.has_declined() || assignment.suspect) worker.BackOffUntil(clock_() + kBackoffS);
  Release(worker, assignment, /*suspect=*/completion.has_error());
}

Dispatcher::Stream Dispatcher::Drain(int64_t worker_id) {
  const absl::MutexLock lock(mutex_);
  FleetWorker& worker = workers_.at(worker_id);
  worker.StartDraining();
  return StreamOf(worker);
}

void Dispatcher::SetSilent(int64_t worker_id, bool silent) {
  const absl::MutexLock lock(mutex_);
  const auto found = workers_.find(worker_id);
  if (found == workers_.end()) return;
  FleetWorker& worker = found->second;
  worker.SetSilent(silent);
  if (silent) {
    for (const auto& [id, assignment] : worker.assignments()) StopWaitingFor(worker, assignment);
  }
  Dispatch();
}

// The next AwaitRound hands out the duplicates, so that heartbeats stay cheap in a large fleet.
void Dispatcher::NoteHeartbeat(int64_t worker_id, const proto::Heartbeat& heartbeat) {
  const absl::MutexLock lock(mutex_);
  const FleetWorker& worker = workers_.at(worker_id);
  const double long_ago = clock_() - absl::ToDoubleSeconds(rpc::kBriefSilence);
  for (const auto& [id, assignment] : worker.assignments()) {
    if (id > heartbeat.last_assignment() && assignment.issued <= long_ago)
      StopWaitingFor(worker, assignment);
  }
}

void Dispatcher::Leave(int64_t worker_id) {
  const absl::MutexLock lock(mutex_);
  const auto node = workers_.extract(worker_id);
  const FleetWorker& worker = node.mapped();
  // A worker that announced its departure did not crash, so its units do not become suspect.
  const bool unannounced = !worker.info().draining();
  for (const auto& [id, assignment] : worker.assignments())
    Release(worker, assignment, unannounced);
  if (!jobs_.empty()) {
    LOG(INFO) << "worker " << worker.info().name() << (unannounced ? " was lost" : " left")
              << ", open units: " << worker.assignments().size();
  }
  Dispatch();
}

int64_t Dispatcher::Open(std::shared_ptr<const rollout::TaskSpec> task_spec, int64_t first_round,
                         std::vector<ShardStates> states, FleetJob::Listener listener) {
  Rounds rounds(rollout::Plan(task_spec->experiment()), first_round, std::move(states));
  return Open(std::move(task_spec), std::move(rounds), std::move(listener));
}

int64_t Dispatcher::Open(std::shared_ptr<const rollout::TaskSpec> task_spec, Rounds rounds,
                         FleetJob::Listener listener) {
  const int64_t id = [this] {
    const absl::MutexLock lock(mutex_);
    return next_job_++;
  }();
  // The job is built outside the lock, since its constructor hashes the model's files.
  FleetJob job(id, std::move(task_spec), std::move(rounds), std::move(listener));
  const absl::MutexLock lock(mutex_);
  jobs_.emplace(id, std::move(job));
  return id;
}

void Dispatcher::Publish(int64_t job_id, const proto::PolicyVersion& version) {
  const absl::MutexLock lock(mutex_);
  jobs_.at(job_id).Publish(version);
  Dispatch();
}

absl::StatusOr<std::optional<Round>> Dispatcher::AwaitRound(int64_t job_id,
                                                            absl::Duration timeout) {
  const absl::MutexLock lock(mutex_);
  Dispatch();
  FleetJob& job = jobs_.at(job_id);
  const auto has_round_or_failure = [&job] {
    return !job.failure().ok() || job.rounds().HasCompleteRound();
  };
  if (!mutex_.AwaitWithTimeout(absl::Condition(&has_round_or_failure), timeout))
    return std::nullopt;
  if (job.rounds().HasCompleteRound()) return job.rounds().TakeCompleteRound();
  return job.failure();
}

int Dispatcher::ReceivedUnits(int64_t job_id) {
  const absl::MutexLock lock(mutex_);
  return jobs_.at(job_id).rounds().received_units();
}

void Dispatcher::Close(int64_t job_id) {
  const absl::MutexLock lock(mutex_);
  jobs_.erase(job_id);
  for (auto& [id, worker] : workers_) worker.CloseJob(job_id);
  Dispatch();
}

proto::WorkerList Dispatcher::Workers() {
  const absl::MutexLock lock(mutex_);
  proto::WorkerList list;
  for (const auto& [id, worker] : workers_) *list.add_workers() = worker.Describe(clock_());
  return list;
}

bool Dispatcher::HasWorkers() {
  const absl::MutexLock lock(mutex_);
  return !workers_.empty();
}

FleetUsage Dispatcher::Usage() {
  const absl::MutexLock lock(mutex_);
  UpdateMetrics(clock_());
  return {thread_seconds_.Value(), idle_seconds_.Value()};
}

FleetJob* Dispatcher::FindJob(int64_t job_id) {
  const auto found = jobs_.find(job_id);
  return found == jobs_.end() ? nullptr : &found->second;
}

void Dispatcher::Release(const FleetWorker& worker, const FleetWorker::Assignment& assignment,
                         bool suspect) {
  FleetJob* job = FindJob(assignment.job);
  if (job != nullptr && job->Release(assignment.key, worker.info().id(), suspect))
    lost_units_.Increment();
}

void Dispatcher::StopWaitingFor(const FleetWorker& worker,
                                const FleetWorker::Assignment& assignment) {
  if (FleetJob* job = FindJob(assignment.job))
    job->StopWaitingFor(assignment.key, worker.info().id());
}

// Start-time fair queueing. A job's tag is raised to the virtual time, so a job earns no credit
// while it has nothing to run.
void Dispatcher::Dispatch() {
  const double now = clock_();
  std::vector<FleetJob*> candidates;
  for (auto& [id, job] : jobs_) {
    job.start_tag = std::max(job.start_tag, virtual_time_);
    candidates.push_back(&job);
  }
  while (!candidates.empty()) {
    const auto next = std::ranges::min_element(candidates, {}, &FleetJob::start_tag);
    FleetJob& job = **next;
    if (IssueOne(job, now)) {
      virtual_time_ = job.start_tag;
      job.start_tag += job.unit_seconds();
    } else {
      candidates.erase(next);
    }
  }
  UpdateMetrics(now);
}

bool Dispatcher::IssueOne(FleetJob& job, double now) {
  FleetWorker* quickest = nullptr;
  double seconds = std::numeric_limits<double>::infinity();
  for (auto& [id, worker] : workers_) {
    if (!worker.HasRoom(now)) continue;
    if (const double expected = worker.ExpectedSeconds(job, now); expected < seconds) {
      quickest = &worker;
      seconds = expected;
    }
  }
  if (quickest == nullptr) return false;
  const std::optional<FleetJob::Choice> choice = job.Issue(quickest->info().id(), now, seconds);
  if (!choice) return false;
  if (choice->duplicate) late_units_.Increment();
  quickest->Assign(job, *choice, now, now + seconds);
  return true;
}

// The gauges still hold their values from the last call, which apply to the time since then.
void Dispatcher::UpdateMetrics(double now) {
  const double elapsed = now - std::exchange(accounted_until_, now);
  thread_seconds_.Increment(elapsed * threads_.Value());
  idle_seconds_.Increment(elapsed * idle_threads_.Value());
  int threads = 0;
  int idle = 0;
  int ready = 0;
  for (const auto& [id, worker] : workers_) {
    threads += worker.info().threads();
    idle += worker.idle_threads();
  }
  for (auto& [id, job] : jobs_) ready += static_cast<int>(job.rounds().ready().size());
  worker_count_.Set(static_cast<double>(workers_.size()));
  threads_.Set(threads);
  idle_threads_.Set(idle);
  ready_units_.Set(ready);
}

}  // namespace landfall::learner
