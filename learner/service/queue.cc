#include "learner/service/queue.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/disk_fault.h"
#include "common/base/text.h"

namespace landfall::learner {
namespace {

using store::RunState;

constexpr int64_t kLargestBudget = 1'000'000'000'000'000;
// How long Stop waits for a running experiment, which must first finish its current update.
constexpr absl::Duration kLongestStop = absl::Minutes(5);

int64_t RoundedBudget(const proto::QueueEntry& entry) {
  const int64_t batch = std::max<int64_t>(1, entry.batch_samples());
  return (entry.budget_samples() + batch - 1) / batch * batch;
}

store::WaitReason WaitingFor(const absl::Status& setback) {
  if (setback.ok()) return store::WaitReason::kTurn;
  const std::optional<DiskFault> fault = DiskFaultOf(setback);
  if (!fault) return store::WaitReason::kRetry;
  return fault == DiskFault::kFull ? store::WaitReason::kDiskSpace
                                   : store::WaitReason::kWritableDisk;
}

}  // namespace

Queue::Queue(std::unique_ptr<QueueStore> store, Resources resources, const QueueOptions& options)
    : store_(std::move(store)),
      resources_(std::move(resources)),
      options_(options),
      series_(resources_.metrics) {
  for (const RunState state : store::kRunStates) {
    by_state_[state] = &series_.Gauge("queue_experiments", "Experiments in each state.",
                                      {{"state", NameOf(state)}});
  }
  {
    const absl::MutexLock lock(mutex_);
    for (const int64_t id : store_->Ids()) Load(id);
    Recount();
  }
  // This comes first, so that nothing is compiled for a disk that is full already.
  CheckDisk().IgnoreError();
  threads_.emplace_back([this] { WatchDisk(); });
  for (int i = 0; i < options.max_running; ++i) threads_.emplace_back([this] { RunExperiments(); });
}

void Queue::Close() {
  {
    const absl::MutexLock lock(mutex_);
    closing_ = true;
    changed_.SignalAll();
  }
  threads_.clear();
  store_->KeepLastId();
}

void Queue::Load(int64_t id) {
  Experiment& experiment = experiments_[id];
  experiment.id = id;
  experiment.summary = store_->RunOf(id).ReadSummary().value_or(proto::Summary());
  const absl::StatusOr<proto::QueueEntry> entry = store_->ReadEntry(id);
  if (entry.ok()) {
    experiment.entry = *entry;
    last_turn_ = std::max(last_turn_, entry->turn());
    return;
  }
  // An experiment with an unreadable entry stays listed, so that it can be fetched or resumed.
  LOG(WARNING) << "experiment " << id << ": " << entry.status().message();
  experiment.entry.set_state(NameOf(RunState::kFailed));
  experiment.entry.set_error(PrintableText(entry.status().message()));
  experiment.entry.set_budget_samples(experiment.summary.budget_samples());
}

absl::StatusOr<proto::ExperimentList> Queue::Stop(const proto::StopExperimentsRequest& request) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                        FindAll(request.ids(), /*allow_missing=*/false));
  absl::Status stored;
  for (const int64_t id : ids) {
    Experiment& experiment = experiments_.at(id);
    if (store::StateOf(experiment.entry) != RunState::kQueued) continue;
    proto::QueueEntry entry = experiment.entry;
    entry.set_state(NameOf(RunState::kStopped));
    stored.Update(Change(experiment, entry));
  }
  Recount();
  ABSL_RETURN_IF_ERROR(stored);
  // While this waits, other calls may resume or delete these experiments.
  const auto have_ended = [this, &ids] {
    return std::ranges::none_of(ids, [this](int64_t id) {
      mutex_.AssertReaderHeld();
      const auto found = experiments_.find(id);
      return found != experiments_.end() && found->second.running &&
             store::StateOf(found->second.entry) != RunState::kQueued;
    });
  };
  mutex_.AwaitWithTimeout(absl::Condition(&have_ended), kLongestStop);
  proto::ExperimentList list;
  for (const int64_t id : ids) {
    ABSL_ASSIGN_OR_RETURN(const Experiment* experiment, Find(absl::StrCat(id)));
    *list.add_experiments() = Describe(*experiment);
  }
  return list;
}

absl::StatusOr<proto::DeleteReport> Queue::Delete(const proto::DeleteExperimentsRequest& request) {
  const absl::MutexLock one_at_a_time(committing_);
  const absl::Status removed = RemoveAll(request);
  store_->FreeRemoved();
  store_->KeepLastId();
  ABSL_RETURN_IF_ERROR(removed);
  proto::DeleteReport report;
  std::set<std::string> seen;
  for (const std::string& id : request.ids()) {
    if (seen.insert(id).second) report.add_ids(id);
  }
  return report;
}

absl::Status Queue::RemoveAll(const proto::DeleteExperimentsRequest& request) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                        FindAll(request.ids(), request.allow_missing()));
  for (const int64_t id : ids) {
    if (!experiments_.at(id).running) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "experiment ", id, " is running, so nothing was deleted; `landfall stop` it first"));
  }
  absl::Status removed;
  for (const int64_t id : ids) {
    removed = store_->Remove(id);
    if (!removed.ok()) break;
    experiments_.erase(id);
    LOG(INFO) << "experiment " << id << ": deleted";
  }
  Recount();
  return removed;
}

absl::StatusOr<proto::Summary> Queue::Resume(const proto::ResumeRequest& request) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(Experiment * experiment, Find(request.id()));
  proto::QueueEntry entry = experiment->entry;
  if (request.has_budget_samples()) entry.set_budget_samples(request.budget_samples());
  // After a crash, the summary can be older than the last checkpoint.
  const std::vector<int64_t> saved = store_->RunOf(experiment->id).Checkpoints();
  const int64_t used = std::max(experiment->summary.samples(), saved.empty() ? 0 : saved.back());
  if (entry.budget_samples() < 1 || entry.budget_samples() > kLargestBudget ||
      RoundedBudget(entry) < used) {
    return absl::InvalidArgumentError(
        absl::StrCat("budget.samples must be from ", WithCommas(std::max<int64_t>(1, used)),
                     " to 1e15, not ", WithCommas(entry.budget_samples())));
  }
  const bool same_budget = RoundedBudget(entry) == RoundedBudget(experiment->entry);
  if (same_budget &&
      (store::StateOf(entry) == RunState::kQueued || store::StateOf(entry) == RunState::kSucceeded))
    return Describe(*experiment);
  if (experiment->running) {
    return absl::FailedPreconditionError(
        absl::StrCat("experiment ", request.id(), " is running; stop it first"));
  }
  if (store::StateOf(entry) != RunState::kQueued) {
    ABSL_RETURN_IF_ERROR(CheckRoom(1));
    entry.set_turn(++last_turn_);
  }
  entry.set_state(NameOf(RunState::kQueued));
  entry.clear_error();
  ABSL_RETURN_IF_ERROR(Change(*experiment, entry));
  Recount();
  return Describe(*experiment);
}

absl::StatusOr<proto::Summary> Queue::GetStatus(const std::string& id) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const Experiment* experiment, Find(id));
  return Describe(*experiment);
}

proto::ExperimentList Queue::List() {
  const absl::MutexLock lock(mutex_);
  proto::ExperimentList list;
  for (const auto& [id, experiment] : experiments_) *list.add_experiments() = Describe(experiment);
  if (!disk_fault_.ok()) list.set_pause_reason(PrintableText(disk_fault_.message()));
  return list;
}

absl::StatusOr<store::RunFolder> Queue::RunOf(const std::string& id) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const Experiment* experiment, Find(id));
  ABSL_RETURN_IF_ERROR(store_->CheckPresent(experiment->id));
  return store_->RunOf(experiment->id);
}

absl::StatusOr<Queue::Experiment*> Queue::Find(const std::string& id) {
  int64_t number = 0;
  const auto found = absl::SimpleAtoi(id, &number) ? experiments_.find(number) : experiments_.end();
  if (found != experiments_.end()) return &found->second;
  return absl::NotFoundError(
      absl::StrCat("there is no experiment ", Quoted(id), "; `landfall list` shows the ids"));
}

absl::StatusOr<std::vector<int64_t>> Queue::FindAll(const Ids& ids, bool allow_missing) {
  if (ids.empty()) return absl::InvalidArgumentError("ids: give at least one experiment id");
  std::vector<int64_t> found;
  std::set<int64_t> seen;
  for (const std::string& id : ids) {
    const absl::StatusOr<Experiment*> experiment = Find(id);
    if (experiment.ok()) {
      if (seen.insert((*experiment)->id).second) found.push_back((*experiment)->id);
    } else if (!allow_missing) {
      return absl::NotFoundError(absl::StrCat(ids.size() > 1 ? "nothing was changed: " : "",
                                              experiment.status().message()));
    }
  }
  return found;
}

proto::Summary Queue::Describe(const Experiment& experiment) {
  proto::Summary summary = experiment.summary;
  summary.set_id(absl::StrCat(experiment.id));
  summary.set_state(experiment.running ? NameOf(RunState::kRunning) : experiment.entry.state());
  summary.set_error(experiment.entry.error());
  summary.set_budget_samples(RoundedBudget(experiment.entry));
  const bool is_queued = store::StateOf(summary) == RunState::kQueued;
  if (is_queued && !experiment.memory_shortage.empty()) {
    summary.set_waiting_for(NameOf(store::WaitReason::kMemory));
    summary.set_error(experiment.memory_shortage);
  } else if (is_queued) {
    const absl::Status& setback = disk_fault_.ok() ? experiment.setback : disk_fault_;
    summary.set_waiting_for(NameOf(WaitingFor(setback)));
    summary.set_error(PrintableText(setback.message()));
  }
  if (experiment.running && !resources_.dispatcher.HasWorkers())
    summary.set_waiting_for(NameOf(store::WaitReason::kWorkers));
  if (summary.has_waiting_for()) summary.set_samples_per_second(0);
  return summary;
}

absl::Status Queue::Change(Experiment& experiment, const proto::QueueEntry& entry) {
  ABSL_RETURN_IF_ERROR(store_->WriteEntry(experiment.id, entry));
  experiment.entry = entry;
  experiment.failed_compiles = 0;
  experiment.backoff = absl::ZeroDuration();
  experiment.next_try = absl::InfinitePast();
  return absl::OkStatus();
}

void Queue::Recount() {
  std::map<std::optional<RunState>, int> counts;
  int short_of_memory = 0;
  for (const auto& [id, experiment] : experiments_) {
    const std::optional<RunState> state =
        experiment.running ? RunState::kRunning : store::StateOf(experiment.entry);
    ++counts[state];
    if (state == RunState::kQueued && !experiment.memory_shortage.empty()) ++short_of_memory;
  }
  waiting_for_memory_.Set(short_of_memory);
  for (const auto& [state, gauge] : by_state_) gauge->Set(counts[state]);
  waiting_ = counts[RunState::kQueued];
  changed_.SignalAll();
}

}  // namespace landfall::learner
