#include "learner/service/queue.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "learner/service/inspect.h"
#include "learner/training/open_run.h"

namespace landfall::learner {
namespace {

constexpr size_t kLongestRequestId = 256;
constexpr int64_t kLargestBudget = 1'000'000'000'000'000;
// An update in progress has to end first.
constexpr absl::Duration kLongestStop = absl::Minutes(5);
constexpr absl::Duration kRetryPause = absl::Seconds(5);
constexpr int kMostCompiles = 5;

int64_t RoundedBudget(const proto::QueueEntry& entry) {
  const int64_t batch = std::max<int64_t>(1, entry.batch_samples());
  return (entry.budget_samples() + batch - 1) / batch * batch;
}

bool MayPass(const absl::Status& failure) {
  return absl::IsResourceExhausted(failure) || absl::IsUnavailable(failure);
}

const char* WaitingFor(const absl::Status& setback) {
  if (setback.ok()) return "its turn";
  const bool full = absl::StrContains(setback.message(), "No space") ||
                    absl::StrContains(setback.message(), "quota");
  return full ? "disk space" : "another try";
}

// Running out of memory would end the learner, and again at each restart.
absl::Status CheckMemory(const rollout::Blueprint& blueprint, size_t limit) {
  const rollout::Plan plan(blueprint.experiment());
  const size_t bytes = plan.LearnerBytes(
      plan.EnvBytes(blueprint.observation_size, blueprint.action_size(), blueprint.state_bytes));
  if (bytes <= limit) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "its batches would take ", bytes >> 20, " MiB of the learner, which allows ", limit >> 20,
      " (--experiment-mib); lower rollout.envs, rollout.steps or rollout.lag"));
}

absl::Status CheckRoom(int64_t waiting) {
  if (waiting < kMaxQueuedExperiments) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(WithCommas(waiting), " experiments are queued, which is the limit"));
}

}  // namespace

Queue::Queue(QueueStore store, Resources resources, const QueueOptions& options)
    : store_(std::move(store)),
      resources_(resources),
      options_(options),
      series_(resources.metrics) {
  for (const char* state : {"queued", "running", "stopped", "succeeded", "failed"}) {
    by_state_[state] =
        &series_.Gauge("queue_experiments", "Experiments in each state.", {{"state", state}});
  }
  const absl::MutexLock lock(mutex_);
  for (const int64_t id : store_.Ids()) Load(id);
  Recount();
  for (int i = 0; i < options.max_running; ++i) threads_.emplace_back([this] { RunExperiments(); });
}

void Queue::Close() {
  {
    const absl::MutexLock lock(mutex_);
    closing_ = true;
    changed_.SignalAll();
  }
  threads_.clear();
}

void Queue::Load(int64_t id) {
  Experiment& experiment = experiments_[id];
  experiment.id = id;
  experiment.summary = store_.RunOf(id).ReadSummary().value_or(proto::Summary());
  const absl::StatusOr<proto::QueueEntry> entry = store_.ReadEntry(id);
  if (entry.ok()) {
    experiment.entry = *entry;
    last_turn_ = std::max(last_turn_, entry->turn());
    return;
  }
  // Kept in the list, so that it can still be fetched or resumed.
  LOG(WARNING) << "experiment " << id << ": " << entry.status().message();
  experiment.entry.set_state("failed");
  experiment.entry.set_error(PrintableText(entry.status().message()));
  experiment.entry.set_budget_samples(experiment.summary.budget_samples());
}

absl::StatusOr<std::optional<proto::Summary>> Queue::FindEarlierSubmission(
    const proto::QueueEntry& entry) {
  if (entry.request_id().empty()) return std::nullopt;
  const absl::MutexLock lock(mutex_);
  for (const auto& [id, experiment] : experiments_) {
    if (experiment.entry.request_id() != entry.request_id()) continue;
    if (experiment.entry.bundle_sha256() == entry.bundle_sha256()) return Describe(experiment);
    return absl::InvalidArgumentError(absl::StrCat("the request id ", Quoted(entry.request_id()),
                                                   " belongs to experiment ", id,
                                                   ", which differs from this one"));
  }
  return std::nullopt;
}

absl::StatusOr<proto::Summary> Queue::Submit(const proto::SubmitRequest& request) {
  if (request.request_id().size() > kLongestRequestId) {
    return absl::InvalidArgumentError(
        absl::StrCat("a request id may have ", kLongestRequestId, " bytes"));
  }
  const absl::MutexLock one_at_a_time(submitting_);
  Experiment experiment;
  proto::QueueEntry& entry = experiment.entry;
  entry.set_request_id(request.request_id());
  entry.set_bundle_sha256(
      Sha256Hex(request.bundle().SerializeAsString() + request.warm_start().SerializeAsString()));
  ABSL_ASSIGN_OR_RETURN(const std::optional<proto::Summary> earlier, FindEarlierSubmission(entry));
  if (earlier) return *earlier;

  ABSL_ASSIGN_OR_RETURN(const auto blueprint,
                        Inspect(request.bundle(), options_.compile_limits, closing_));
  ABSL_RETURN_IF_ERROR(ChooseCuda(blueprint->experiment()).status());
  ABSL_RETURN_IF_ERROR(CheckMemory(*blueprint, options_.experiment_bytes));
  const rollout::Plan plan(blueprint->experiment());
  entry.set_state("queued");
  entry.set_budget_samples(plan.budget);
  entry.set_batch_samples(plan.batch_samples());
  {
    const absl::MutexLock lock(mutex_);
    ABSL_RETURN_IF_ERROR(CheckRoom(waiting_));
    entry.set_turn(++last_turn_);
  }
  ABSL_ASSIGN_OR_RETURN(experiment.id, store_.TakeId());
  ABSL_RETURN_IF_ERROR(store_.Create(experiment.id, *blueprint, entry,
                                     request.has_warm_start() ? &request.warm_start() : nullptr));
  LOG(INFO) << "experiment " << experiment.id << ": queued "
            << Quoted(blueprint->experiment().name());
  const absl::MutexLock lock(mutex_);
  Load(experiment.id);
  Recount();
  return Describe(experiments_.at(experiment.id));
}

absl::StatusOr<proto::Summary> Queue::Stop(const std::string& id) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(Experiment * experiment, Find(id));
  if (experiment->entry.state() == "queued") {
    proto::QueueEntry entry = experiment->entry;
    entry.set_state("stopped");
    ABSL_RETURN_IF_ERROR(Change(*experiment, entry));
  }
  const auto has_ended = [experiment] {
    return !experiment->running || experiment->entry.state() == "queued";
  };
  mutex_.AwaitWithTimeout(absl::Condition(&has_ended), kLongestStop);
  return Describe(*experiment);
}

absl::StatusOr<proto::Summary> Queue::Resume(const proto::ResumeRequest& request) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(Experiment * experiment, Find(request.id()));
  proto::QueueEntry entry = experiment->entry;
  if (request.has_budget_samples()) entry.set_budget_samples(request.budget_samples());
  // After a crash, the summary can be older than the last checkpoint.
  const std::vector<int64_t> saved = store_.RunOf(experiment->id).Checkpoints();
  const int64_t used = std::max(experiment->summary.samples(), saved.empty() ? 0 : saved.back());
  if (entry.budget_samples() < 1 || entry.budget_samples() > kLargestBudget ||
      RoundedBudget(entry) < used) {
    return absl::InvalidArgumentError(
        absl::StrCat("budget.samples must be from ", WithCommas(std::max<int64_t>(1, used)),
                     " to 1e15, not ", WithCommas(entry.budget_samples())));
  }
  const bool same_budget = RoundedBudget(entry) == RoundedBudget(experiment->entry);
  if (same_budget && (entry.state() == "queued" || entry.state() == "succeeded"))
    return Describe(*experiment);
  if (experiment->running) {
    return absl::FailedPreconditionError(
        absl::StrCat("experiment ", request.id(), " is running; stop it first"));
  }
  if (entry.state() != "queued") {
    ABSL_RETURN_IF_ERROR(CheckRoom(waiting_));
    entry.set_turn(++last_turn_);
  }
  entry.set_state("queued");
  entry.clear_error();
  ABSL_RETURN_IF_ERROR(Change(*experiment, entry));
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
  return list;
}

absl::StatusOr<store::RunFolder> Queue::RunOf(const std::string& id) {
  const absl::MutexLock lock(mutex_);
  ABSL_ASSIGN_OR_RETURN(const Experiment* experiment, Find(id));
  return store_.RunOf(experiment->id);
}

absl::StatusOr<Queue::Experiment*> Queue::Find(const std::string& id) {
  int64_t number = 0;
  const auto found = absl::SimpleAtoi(id, &number) ? experiments_.find(number) : experiments_.end();
  if (found != experiments_.end()) return &found->second;
  return absl::NotFoundError(
      absl::StrCat("there is no experiment ", Quoted(id), "; `landfall list` shows the ids"));
}

proto::Summary Queue::Describe(const Experiment& experiment) {
  proto::Summary summary = experiment.summary;
  summary.set_id(absl::StrCat(experiment.id));
  summary.set_state(experiment.running ? "running" : experiment.entry.state());
  summary.set_error(experiment.entry.error());
  summary.set_budget_samples(RoundedBudget(experiment.entry));
  if (summary.state() == "queued") {
    summary.set_waiting_for(WaitingFor(experiment.setback));
    summary.set_error(PrintableText(experiment.setback.message()));
  }
  if (experiment.running && !resources_.dispatcher.HasWorkers()) summary.set_waiting_for("workers");
  if (summary.has_waiting_for()) summary.set_samples_per_second(0);
  return summary;
}

absl::Status Queue::Change(Experiment& experiment, const proto::QueueEntry& entry) {
  ABSL_RETURN_IF_ERROR(store_.WriteEntry(experiment.id, entry));
  experiment.entry = entry;
  experiment.failed_compiles = 0;
  experiment.next_try = absl::InfinitePast();
  Recount();
  return absl::OkStatus();
}

void Queue::Recount() {
  std::map<std::string, int> counts;
  for (const auto& [id, experiment] : experiments_)
    ++counts[experiment.running ? "running" : experiment.entry.state()];
  for (const auto& [state, gauge] : by_state_) gauge->Set(counts[state]);
  waiting_ = counts["queued"];
  changed_.SignalAll();
}

void Queue::RunExperiments() {
  while (Experiment* experiment = TakeNext()) Conclude(*experiment, Train(*experiment));
}

Queue::Experiment* Queue::TakeNext() {
  const absl::MutexLock lock(mutex_);
  while (!closing_) {
    const absl::Time now = absl::Now();
    Experiment* next = nullptr;
    for (auto& [id, experiment] : experiments_) {
      if (experiment.running || experiment.entry.state() != "queued" || experiment.next_try > now)
        continue;
      if (next == nullptr || experiment.entry.turn() < next->entry.turn()) next = &experiment;
    }
    if (next != nullptr) {
      next->running = true;
      Recount();
      return next;
    }
    changed_.WaitWithTimeout(&mutex_, waiting_ > 0 ? absl::Seconds(1) : absl::InfiniteDuration());
  }
  return nullptr;
}

absl::StatusOr<std::shared_ptr<const rollout::Blueprint>> Queue::Recompile(Experiment& experiment) {
  ABSL_ASSIGN_OR_RETURN(proto::Bundle bundle, store_.ReadBundle(experiment.id));
  if (const absl::MutexLock lock(mutex_); experiment.entry.budget_samples() > 0) {
    bundle.mutable_experiment()->mutable_budget()->set_samples(experiment.entry.budget_samples());
  }
  auto blueprint = Inspect(std::move(bundle), options_.compile_limits, closing_);
  // It compiled when it was submitted, so the machine may only be busy.
  const absl::MutexLock lock(mutex_);
  if (absl::IsInvalidArgument(blueprint.status()) && ++experiment.failed_compiles < kMostCompiles) {
    return absl::UnavailableError(blueprint.status().message());
  }
  return blueprint;
}

absl::Status Queue::Train(Experiment& experiment) {
  ABSL_ASSIGN_OR_RETURN(const auto blueprint, Recompile(experiment));
  ABSL_RETURN_IF_ERROR(CheckMemory(*blueprint, options_.experiment_bytes));
  const store::RunFolder run = store_.RunOf(experiment.id);
  ABSL_RETURN_IF_ERROR(run.WriteExperiment(blueprint->bundle));
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, run.ReadCheckpoint());
  const std::string prefix = absl::StrCat("experiment ", experiment.id, ": ");
  LOG(INFO) << prefix << "running from " << WithCommas(checkpoint.totals().samples()) << " samples";
  ABSL_ASSIGN_OR_RETURN(const auto trainer,
                        Trainer::Create(blueprint, run, std::move(checkpoint), resources_,
                                        {absl::StrCat(experiment.id), prefix}));
  const proto::Summary last = trainer->Run([this, &experiment](const proto::Summary& summary) {
    const absl::MutexLock lock(mutex_);
    experiment.summary = summary;
    return closing_ || experiment.entry.state() != "queued" ? absl::CancelledError()
                                                            : absl::OkStatus();
  });
  const absl::MutexLock lock(mutex_);
  experiment.summary = last;
  return last.state() == "stopped" ? absl::CancelledError() : trainer->failure();
}

void Queue::Conclude(Experiment& experiment, const absl::Status& outcome) {
  const absl::MutexLock lock(mutex_);
  experiment.running = false;
  proto::QueueEntry& entry = experiment.entry;
  experiment.setback = MayPass(outcome) ? outcome : absl::OkStatus();
  if (MayPass(outcome)) {
    experiment.next_try = absl::Now() + kRetryPause;
    setbacks_.Increment();
  } else if (!absl::IsCancelled(outcome)) {  // Whoever stopped it has said what it is to be.
    entry.set_state(outcome.ok() ? "succeeded" : "failed");
    entry.set_error(PrintableText(outcome.message()));
    // If this cannot be stored, the next start finds the experiment queued and tries it again.
    if (const absl::Status stored = store_.WriteEntry(experiment.id, entry); !stored.ok())
      LOG(WARNING) << stored.message();
  }
  const std::string error = PrintableText(outcome.message());
  LOG(LEVEL(outcome.ok() || absl::IsCancelled(outcome) ? absl::LogSeverity::kInfo
                                                       : absl::LogSeverity::kError))
      << "experiment " << experiment.id << ": " << entry.state() << " at "
      << WithCommas(experiment.summary.samples()) << " samples" << (error.empty() ? "" : ": ")
      << error;
  Recount();
}

}  // namespace landfall::learner
