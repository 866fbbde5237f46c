// The queue's threads: those that run experiments, and the one that watches the disk.
#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/disk_fault.h"
#include "common/base/text.h"
#include "common/store/state_text.h"
#include "learner/service/disk_probe.h"
#include "learner/service/queue.h"

namespace landfall::learner {
namespace {

using store::RunState;

constexpr absl::Duration kFirstBackoff = absl::Seconds(5);
constexpr absl::Duration kLongestBackoff = absl::Minutes(2);
constexpr int kMostCompiles = 5;
constexpr absl::Duration kProbeInterval = absl::Seconds(1);
// The least free disk space with which an experiment can start.
constexpr size_t kLeastFreeBytes = size_t{64} << 10;

// Whether the experiment should be retried. ResourceExhausted covers a shortage of memory or of
// file descriptors.
bool IsTransient(const absl::Status& failure) {
  return IsDiskFault(failure) || absl::IsUnavailable(failure) || absl::IsResourceExhausted(failure);
}

}  // namespace

void Queue::RunExperiments() {
  while (Experiment* experiment = TakeNext()) {
    size_t checkpoint_bytes = 0;
    absl::Status outcome = Train(*experiment, checkpoint_bytes);
    if (const absl::Status gone = store_->CheckPresent(experiment->id); !gone.ok()) {
      store_->KeepLastId();
      outcome = gone;
    } else if (!outcome.ok() && !absl::IsCancelled(outcome)) {
      outcome = CheckDiskAfterFailure(*experiment, outcome, checkpoint_bytes);
    }
    RecordOutcome(*experiment, outcome);
  }
}

Queue::Experiment* Queue::TakeNext() {
  const absl::MutexLock lock(mutex_);
  while (!closing_) {
    const absl::Time now = absl::Now();
    Experiment* next = nullptr;
    for (auto& [id, experiment] : experiments_) {
      if (experiment.running || store::StateOf(experiment.entry) != RunState::kQueued ||
          experiment.next_try > now || !experiment.memory_shortage.empty())
        continue;
      if (next == nullptr || experiment.entry.turn() < next->entry.turn()) next = &experiment;
    }
    if (next != nullptr && disk_fault_.ok() && now >= next_start_) {
      next->running = true;
      Recount();
      return next;
    }
    changed_.WaitWithTimeout(&mutex_, waiting_ > 0 ? absl::Seconds(1) : absl::InfiniteDuration());
  }
  return nullptr;
}

absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Queue::Recompile(Experiment& experiment) {
  ABSL_ASSIGN_OR_RETURN(proto::Bundle bundle, store_->ReadBundle(experiment.id));
  if (const absl::MutexLock lock(mutex_); experiment.entry.budget_samples() > 0) {
    bundle.mutable_experiment()->mutable_budget()->set_samples(experiment.entry.budget_samples());
  }
  auto task_spec = Inspect(std::move(bundle), options_.compile_limits, closing_);
  // It compiled when it was submitted, so the machine may only be busy.
  const absl::MutexLock lock(mutex_);
  if (absl::IsInvalidArgument(task_spec.status()) && ++experiment.failed_compiles < kMostCompiles) {
    return absl::UnavailableError(task_spec.status().message());
  }
  return task_spec;
}

absl::Status Queue::Train(Experiment& experiment, size_t& checkpoint_bytes) {
  ABSL_ASSIGN_OR_RETURN(const auto task_spec, Recompile(experiment));
  const std::string prefix = absl::StrCat("experiment ", experiment.id, ": ");
  // The experiment was accepted under a higher limit, and a restart can bring that limit back.
  const absl::Status fits = CheckMemory(
      *task_spec,
      "restart the learner with more memory, a higher --experiment-mib or a lower --max-running");
  if (!fits.ok()) {
    LOG(WARNING) << prefix << "waiting for memory: " << fits.message();
    const absl::MutexLock lock(mutex_);
    experiment.memory_shortage = fits.message();
    return absl::CancelledError();
  }
  const store::RunFolder run = store_->RunOf(experiment.id);
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, run.ReadCheckpoint());
  checkpoint_bytes = checkpoint.ByteSizeLong();
  // The first checkpoint lacks the environments' states.
  if (checkpoint.shard_states().empty())
    checkpoint_bytes += rollout::Plan(task_spec->experiment()).envs * task_spec->state_bytes;
  ABSL_RETURN_IF_ERROR(run.WriteExperiment(task_spec->bundle));
  const int64_t first_samples = checkpoint.totals().samples();
  LOG(INFO) << prefix << "running from " << WithCommas(first_samples) << " samples";
  ABSL_ASSIGN_OR_RETURN(const auto trainer,
                        Trainer::Create(task_spec, run, std::move(checkpoint), resources_,
                                        {absl::StrCat(experiment.id), prefix}));
  const proto::Summary last = trainer->Run([this, &experiment](const proto::Summary& summary) {
    const absl::MutexLock lock(mutex_);
    experiment.summary = summary;
    const bool goes_on =
        !closing_ && disk_fault_.ok() && store::StateOf(experiment.entry) == RunState::kQueued;
    return goes_on ? absl::OkStatus() : absl::CancelledError();
  });
  const absl::MutexLock lock(mutex_);
  experiment.summary = last;
  if (last.samples() > first_samples) experiment.backoff = absl::ZeroDuration();
  return store::StateOf(last) == RunState::kStopped ? absl::CancelledError() : trainer->failure();
}

absl::Status Queue::CheckDiskAfterFailure(Experiment& experiment, const absl::Status& failure,
                                          size_t checkpoint_bytes) {
  if (DiskFaultOf(failure) == DiskFault::kFull) {
    // To get further, it must replace its files one by one and add a checkpoint.
    const size_t bytes = LargestFileBytes(store_->RunOf(experiment.id).path()) + checkpoint_bytes;
    const absl::MutexLock lock(mutex_);
    experiment.wanted_bytes = bytes;
  }
  const absl::Status fault = CheckDisk();
  return fault.ok() ? failure : fault;
}

void Queue::RecordOutcome(Experiment& experiment, const absl::Status& outcome) {
  const absl::MutexLock lock(mutex_);
  experiment.running = false;
  experiment.setback = absl::OkStatus();
  proto::QueueEntry& entry = experiment.entry;
  if (IsTransient(outcome)) {
    SetBack(experiment, outcome);
  } else if (!absl::IsCancelled(outcome)) {  // Whoever cancelled the run has set its state.
    entry.set_state(NameOf(outcome.ok() ? RunState::kSucceeded : RunState::kFailed));
    entry.set_error(PrintableText(outcome.message()));
    if (!outcome.ok()) failures_.Increment();
    // If this cannot be stored, the next start finds the experiment queued and tries it again.
    if (const absl::Status stored = store_->WriteEntry(experiment.id, entry); !stored.ok())
      LOG(WARNING) << stored.message();
  }
  const std::string error = PrintableText(outcome.message());
  LOG(LEVEL(outcome.ok() || absl::IsCancelled(outcome) ? absl::LogSeverity::kInfo
                                                       : absl::LogSeverity::kError))
      << "experiment " << experiment.id << ": " << store::StateText(Describe(experiment)) << " at "
      << WithCommas(experiment.summary.samples()) << " samples" << (error.empty() ? "" : ": ")
      << error;
  Recount();
}

// A fault that the disk probe does not see may affect only this experiment. The experiment then
// backs off exponentially, so that the others get their turn and the learner does not keep
// compiling.
void Queue::SetBack(Experiment& experiment, const absl::Status& setback) {
  setbacks_.Increment();
  experiment.setback = setback;
  experiment.backoff = std::clamp(2 * experiment.backoff, kFirstBackoff, kLongestBackoff);
  experiment.next_try = absl::Now() + experiment.backoff;
  if (IsDiskFault(setback)) next_start_ = absl::Now() + kFirstBackoff;
}

void Queue::WatchDisk() {
  const auto is_closing = [this] { return closing_.load(); };
  while (!closing_) {
    if (!CheckDisk().ok()) setbacks_.Increment();
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&is_closing), kProbeInterval);
  }
}

absl::Status Queue::CheckDisk() {
  const absl::MutexLock one_at_a_time(probing_);
  set_free_bytes_(FreeDiskBytes(store_->experiments_folder()));
  // The size of the probe. It stays 0 while there is nothing to run, and the disk is not probed.
  size_t bytes = 0;
  {
    const absl::MutexLock lock(mutex_);
    for (const auto& [id, experiment] : experiments_) {
      if (experiment.running || store::StateOf(experiment.entry) == RunState::kQueued)
        bytes = std::max({bytes, kLeastFreeBytes, experiment.wanted_bytes});
    }
  }
  absl::Status fault =
      bytes > 0 ? ProbeDisk(store_->experiments_folder(), bytes) : absl::OkStatus();

  const absl::MutexLock lock(mutex_);
  const bool was_paused = !std::exchange(disk_fault_, fault).ok();
  paused_.Set(fault.ok() ? 0 : 1);
  if (!fault.ok()) {
    LOG_IF(ERROR, !was_paused) << "the queue is paused: " << fault.message();
    return fault;
  }
  for (auto& [id, experiment] : experiments_) {
    if (experiment.wanted_bytes <= bytes) experiment.wanted_bytes = 0;
    if (!was_paused || !IsDiskFault(experiment.setback)) continue;
    experiment.setback = absl::OkStatus();
    experiment.next_try = absl::InfinitePast();
  }
  if (was_paused) {
    LOG(INFO) << "the queue is no longer paused";
    changed_.SignalAll();
  }
  return absl::OkStatus();
}

}  // namespace landfall::learner
