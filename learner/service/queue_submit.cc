// How the queue admits experiments: each is compiled and staged, and then all are committed at
// once.
#include <algorithm>
#include <set>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "common/config/sweep.h"
#include "learner/service/queue.h"
#include "learner/training/executor_choice.h"
#include "learner/training/open_run.h"
#include "learner/training/recipe.h"

namespace landfall::learner {
namespace {

constexpr size_t kLongestRequestId = 256;

}  // namespace

absl::StatusOr<proto::ExperimentList> Queue::Submit(const Submission& submission) {
  if (submission.size < 1 || std::cmp_greater(submission.size, config::kMaxSweepSize)) {
    return absl::InvalidArgumentError(absl::StrCat("a sweep must have 1 to ", config::kMaxSweepSize,
                                                   " members, not ", submission.size));
  }
  std::vector<Candidate> candidates;
  std::set<std::string> request_ids;
  int64_t staged = 0;
  for (int index = 0; index < submission.size; ++index) {
    ABSL_ASSIGN_OR_RETURN(proto::SubmitRequest request, submission.member(index));
    if (!request.request_id().empty() && !request_ids.insert(request.request_id()).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "two members of the sweep have the request id ", Quoted(request.request_id())));
    }
    const std::string name = PrintableText(request.bundle().experiment().name(), 200);
    absl::StatusOr<Candidate> candidate = Prepare(std::move(request), staged);
    if (!candidate.ok()) {
      const absl::Status& refusal = candidate.status();
      if (submission.size == 1) return refusal;
      return absl::Status(refusal.code(), absl::StrCat("none of the sweep was queued, because of '",
                                                       name, "': ", refusal.message()));
    }
    if (candidate->staged) ++staged;
    candidates.push_back(*std::move(candidate));
    if (submission.is_cancelled()) return absl::CancelledError();
  }
  return Enqueue(candidates);
}

absl::StatusOr<Queue::Candidate> Queue::Prepare(proto::SubmitRequest request,
                                                int64_t staged_before) {
  if (request.request_id().size() > kLongestRequestId) {
    return absl::InvalidArgumentError(absl::StrCat("a request id may have at most ",
                                                   kLongestRequestId, " bytes, not ",
                                                   request.request_id().size()));
  }
  Candidate candidate;
  proto::QueueEntry& entry = candidate.entry;
  entry.set_request_id(request.request_id());
  entry.set_bundle_sha256(
      Sha256Hex(request.bundle().SerializeAsString() + request.warm_start().SerializeAsString()));
  {
    const absl::MutexLock lock(mutex_);
    ABSL_ASSIGN_OR_RETURN(const Experiment* earlier, FindEarlierSubmission(entry));
    if (earlier != nullptr) return candidate;
    ABSL_RETURN_IF_ERROR(CheckRoom(staged_before + 1));
  }
  std::shared_ptr<const rollout::TaskSpec> task_spec;
  {
    const absl::MutexLock one_at_a_time(compiling_);
    ABSL_ASSIGN_OR_RETURN(task_spec, Inspect(std::move(*request.mutable_bundle()),
                                             options_.compile_limits, closing_));
  }
  ABSL_RETURN_IF_ERROR(CheckDevice(task_spec->experiment()));
  ABSL_RETURN_IF_ERROR(CheckMemory(
      *task_spec, "lower rollout.envs, rollout.steps or rollout.lag, or the networks' widths"));
  const rollout::Plan plan(task_spec->experiment());
  entry.set_state(NameOf(store::RunState::kQueued));
  entry.set_budget_samples(plan.budget);
  entry.set_batch_samples(plan.batch_samples());
  ABSL_ASSIGN_OR_RETURN(
      StagedExperiment staged,
      store_->Stage(*task_spec, entry, request.has_warm_start() ? &request.warm_start() : nullptr));
  candidate.staged.emplace(std::move(staged));
  return candidate;
}

absl::StatusOr<proto::ExperimentList> Queue::Enqueue(std::vector<Candidate>& candidates) {
  const absl::MutexLock one_at_a_time(committing_);
  // The id of each candidate that was submitted before. A new experiment has none until the commit.
  std::vector<std::optional<int64_t>> ids;
  std::vector<const StagedExperiment*> fresh;
  {
    const absl::MutexLock lock(mutex_);
    for (Candidate& candidate : candidates) {
      ABSL_ASSIGN_OR_RETURN(const Experiment* earlier, FindEarlierSubmission(candidate.entry));
      ids.push_back(earlier != nullptr ? std::optional(earlier->id) : std::nullopt);
      if (earlier != nullptr) continue;
      if (!candidate.staged) {
        return absl::AbortedError(absl::StrCat("the experiment of request id ",
                                               Quoted(candidate.entry.request_id()),
                                               " was deleted meanwhile; submit again"));
      }
      candidate.staged->entry.set_turn(++last_turn_);
      fresh.push_back(&*candidate.staged);
    }
    if (!fresh.empty()) {
      ABSL_RETURN_IF_ERROR(CheckRoom(std::ssize(fresh)));
    }
  }
  int64_t next_id = 0;
  if (!fresh.empty()) {
    ABSL_ASSIGN_OR_RETURN(next_id, store_->Commit(fresh));
  }

  const absl::MutexLock lock(mutex_);
  proto::ExperimentList list;
  for (const std::optional<int64_t>& earlier : ids) {
    const int64_t id = earlier ? *earlier : next_id++;
    if (!earlier) Load(id);
    const proto::Summary& summary = *list.add_experiments() = Describe(experiments_.at(id));
    LOG_IF(INFO, !earlier) << "experiment " << id << ": queued " << Quoted(summary.name());
  }
  Recount();
  return list;
}

absl::StatusOr<const Queue::Experiment*> Queue::FindEarlierSubmission(
    const proto::QueueEntry& entry) {
  if (entry.request_id().empty()) return nullptr;
  for (const auto& [id, experiment] : experiments_) {
    if (experiment.entry.request_id() != entry.request_id()) continue;
    if (experiment.entry.bundle_sha256() == entry.bundle_sha256()) return &experiment;
    return absl::InvalidArgumentError(absl::StrCat("the request id ", Quoted(entry.request_id()),
                                                   " belongs to experiment ", id,
                                                   ", which differs from this one"));
  }
  return nullptr;
}

absl::Status Queue::CheckRoom(int64_t more) {
  if (waiting_ + more <= kMaxQueuedExperiments) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(WithCommas(waiting_), " experiments are queued, and ", WithCommas(more),
                   " more would exceed the limit of ", WithCommas(kMaxQueuedExperiments)));
}

// Running out of memory would end the learner, and again at each restart.
absl::Status Queue::CheckMemory(const rollout::TaskSpec& task_spec, std::string_view remedy) const {
  const rollout::Plan plan(task_spec.experiment());
  const size_t bytes =
      plan.LearnerBytes(plan.EnvBytes(task_spec.observation_size, task_spec.action_size(),
                                      task_spec.state_bytes)) +
      NetworkBytes(task_spec, resources_.pool.threads() + 1);
  if (bytes <= options_.experiment_bytes) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the experiment's batches and networks would take ", bytes >> 20,
                   " MiB of the learner's memory, but the limit is ",
                   options_.experiment_bytes >> 20, " MiB (--experiment-mib); ", remedy));
}

}  // namespace landfall::learner
