#include "learner/replicas/replica_job.h"

#include <limits>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/machine.h"
#include "learner/fleet/dispatcher.h"
#include "learner/fleet/result_check.h"
#include "learner/training/recipe.h"
#include "task/rollout/task_spec_message.h"

namespace landfall::learner {

ReplicaJob::ReplicaJob(const Context& context, proto::OfferJob offer)
    : context_(context),
      id_(offer.job()),
      executor_{ppo::Device::kCpu,
                offer.uses_bfloat16() ? ppo::Precision::kBfloat16 : ppo::Precision::kFloat32,
                std::bind_front(&ThreadPool::ParallelFor, &context.pool)} {
  thread_.Schedule([this, offer = std::move(offer)] { Accept(offer); });
}

ReplicaJob::~ReplicaJob() {
  const absl::MutexLock lock(mutex_);
  status_.Clear();
}

void ReplicaJob::Accept(const proto::OfferJob& offer) {
  const auto arithmetic = [&]() -> absl::StatusOr<std::string> {
    ABSL_ASSIGN_OR_RETURN(task_spec_, rollout::FromMessage(offer.task_spec()));
    if (const size_t bytes = NetworkBytes(*task_spec_, context_.pool.threads() + 1);
        bytes > UsableMemoryBytes())
      return absl::ResourceExhaustedError(
          absl::StrCat("it lacks the ", bytes >> 20, " MiB that the networks need"));
    LOG_IF(WARNING, offer.uses_bfloat16() && !ppo::CpuHasBfloat16())
        << "a run uses bfloat16, which this CPU has to emulate; every update will wait for it";
    return Agent(*task_spec_, executor_).ArithmeticSha256();
  }();
  proto::FromReplica message;
  proto::JobAccepted& answer = *message.mutable_job_accepted();
  answer.set_job(id_);
  answer.set_arithmetic_sha256(arithmetic.value_or(""));
  answer.set_error(arithmetic.status().message());
  context_.send(std::move(message));
}

void ReplicaJob::Handle(proto::ToReplica message) {
  const absl::MutexLock lock(mutex_);
  if (message.has_form_group() || message.has_disband()) {
    status_.Clear();
    status_.set_group(message.form_group().group());
    status_.set_update(-1);
    gathered_.reset();
    trajectories_.clear();
    thread_.Schedule([this] { sums_.reset(); });
  }
  if (message.has_form_group()) {
    Schedule([this, form = std::move(*message.mutable_form_group())] { return Form(form); });
  } else if (message.has_gathered() && message.gathered().group() == status_.group()) {
    gathered_ = message.gathered().data();
  } else if (message.has_shard_samples()) {
    proto::ShardSamples& samples = *message.mutable_shard_samples();
    trajectories_[{samples.round(), samples.shard()}].reset(samples.release_trajectory());
  } else if (message.has_learn()) {
    Schedule([this, learn = message.learn()] { return Learn(learn); });
  }
}

void ReplicaJob::Schedule(std::function<absl::Status()> work) {
  thread_.Schedule([this, group = status_.group(), work = std::move(work)] {
    if (const absl::MutexLock lock(mutex_); status_.group() != group || !status_.error().empty())
      return;
    const absl::Status outcome = work();
    {
      const absl::MutexLock lock(mutex_);
      if (status_.group() != group) return;
      const bool is_news = !outcome.ok() || !status_.formed();
      status_.set_formed(true);
      status_.set_error(outcome.message());
      // It now waits for the others to finish too.
      waiting_since_ = SteadySeconds();
      waiting_until_ = std::numeric_limits<double>::infinity();
      if (!is_news) return;
    }
    Report();
  });
}

void ReplicaJob::Report() {
  const absl::MutexLock lock(mutex_);
  if (status_.group() == 0) return;
  proto::FromReplica message;
  proto::GroupStatus& status = *message.mutable_group_status() = status_;
  status.set_job(id_);
  // Check is called many times a second for as long as a wait lasts.
  constexpr double kStaleAfterS = 0.5;
  const double now = SteadySeconds();
  if (now < waiting_until_ + kStaleAfterS) status.set_waiting_seconds(now - waiting_since_);
  context_.send(std::move(message));
}

absl::Status ReplicaJob::Form(const proto::FormGroup& form) {
  if (task_spec_ == nullptr) return absl::FailedPreconditionError("the run was not accepted");
  ABSL_RETURN_IF_ERROR(agent_.emplace(*task_spec_, executor_).Load(form.state()));
  ABSL_ASSIGN_OR_RETURN(const Route route,
                        context_.route.is_loopback() ? RouteTo(form.address()) : context_.route);
  sums_ = std::make_unique<SumProcess>(
      SumProcess::Membership{form.rank(), form.size(), route.interface,
                             std::bind_front(&ReplicaJob::Gather, this, form.group()),
                             std::bind_front(&ReplicaJob::Check, this, form.group())});
  return sums_->Form();
}

absl::StatusOr<std::string> ReplicaJob::Gather(int64_t group, std::string_view own) {
  proto::FromReplica message;
  message.mutable_gather()->set_job(id_);
  message.mutable_gather()->set_group(group);
  message.mutable_gather()->set_data(own);
  context_.send(std::move(message));
  const auto is_answered = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return gathered_ || status_.group() != group;
  };
  const absl::MutexLock lock(mutex_, absl::Condition(&is_answered));
  if (status_.group() != group) return absl::CancelledError("the group has ended");
  return std::exchange(gathered_, std::nullopt).value_or("");
}

// The learner judges whether a wait is too long, since it hears from all members.
absl::Status ReplicaJob::Check(int64_t group, double waiting_seconds) {
  const absl::MutexLock lock(mutex_);
  waiting_until_ = SteadySeconds();
  waiting_since_ = waiting_until_ - waiting_seconds;
  return status_.group() == group ? absl::OkStatus() : absl::CancelledError("the group has ended");
}

absl::Status ReplicaJob::Learn(const proto::Learn& learn) {
  if (!agent_ || sums_ == nullptr) return absl::FailedPreconditionError("there is no group");
  const double start = SteadySeconds();
  const Partitions partitions = agent_->PartitionsOf(learn.update());
  const ppo::Share share{learn.first_partition(), learn.end_partition(), sums_.get()};
  if (share.first < 0 || share.first >= share.end || share.end > partitions.count)
    return absl::InvalidArgumentError("the batch has no such partitions");
  std::vector<SharedTrajectory> shards(partitions.plan.shards());
  {
    const absl::MutexLock lock(mutex_);
    status_.set_update(learn.update());
    waiting_until_ = 0;
    const auto [first, end] = partitions.ShardsOf(share.first, share.end);
    for (int shard = first; shard < end; ++shard) {
      shards[shard] = trajectories_[{learn.update(), shard}];
      if (shards[shard] == nullptr)
        return absl::FailedPreconditionError(absl::StrCat("it lacks the samples of shard ", shard));
    }
    trajectories_.erase(trajectories_.begin(), trajectories_.lower_bound({learn.update() + 1, 0}));
  }
  for (int shard = 0; shard < std::ssize(shards); ++shard) {
    if (shards[shard] == nullptr) continue;
    ABSL_RETURN_IF_ERROR(CheckTrajectory(*task_spec_, shard, *shards[shard]));
  }
  sums_->BeginUpdate(learn.update(), agent_->WeightsSha256(), share.end - share.first,
                     partitions.count);
  ABSL_RETURN_IF_ERROR(agent_->Learn(shards, learn.update(), share).status());
  // Hashed now, while the learner is busy with the end of the update.
  static_cast<void>(agent_->WeightsSha256());
  context_.updates.Increment();
  context_.busy_seconds.Increment(SteadySeconds() - start - sums_->waited_seconds());
  return absl::OkStatus();
}

}  // namespace landfall::learner
