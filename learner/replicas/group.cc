#include "learner/replicas/group.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/text.h"
#include "learner/fleet/dispatcher.h"

namespace landfall::learner {
namespace {

constexpr double kLongestFormingS = 5;
// A sum has stalled when every member has waited this long, plus the time that its bytes would
// take on a slow link.
constexpr double kLongestSumS = 3;
constexpr double kSlowLinkBytesPerS = 5e6;
// A member that sends heartbeats has hung if it takes this much longer than the learner.
constexpr double kMostLagS = 30;
constexpr double kMostLagFactor = 10;

Route RouteOf(const Group::Members& members) {
  const auto remote = std::ranges::find_if(
      members, [](const auto& member) { return !member->route().is_loopback(); });
  return (remote == members.end() ? members.front() : *remote)->route();
}

}  // namespace

std::vector<int> ShareStarts(std::span<const int> threads, int partitions) {
  const int64_t total = std::accumulate(threads.begin(), threads.end(), 0);
  const int count = static_cast<int>(threads.size());
  std::vector<int> starts = {0};
  int64_t before = 0;
  for (int rank = 0; rank < count; ++rank) {
    before += threads[rank];
    const auto fair = static_cast<int>((partitions * before + total / 2) / total);
    starts.push_back(std::clamp(fair, starts.back() + 1, partitions - (count - 1 - rank)));
  }
  return starts;
}

Group::Group(int64_t job, int64_t id, Members members, int own_threads)
    : job_(job),
      id_(id),
      members_(std::move(members)),
      threads_{own_threads},
      route_(RouteOf(members_)),
      sums_({0, static_cast<int>(members_.size()) + 1, route_.interface,
             std::bind_front(&Group::Gather, this), std::bind_front(&Group::Check, this)}),
      begun_(SteadySeconds()) {
  for (const auto& member : members_) threads_.push_back(member->threads());
}

Group::~Group() {
  for (const auto& member : members_)
    member->Send(
        [job = job_](proto::ToReplica& message) { message.mutable_disband()->set_job(job); });
}

absl::Status Group::Form(const Agent& agent) {
  const auto state = std::make_shared<const proto::LearnerState>(agent.Save());
  state_bytes_ = state->ByteSizeLong() * members_.size();
  proto::FormGroup form;
  form.set_job(job_);
  form.set_group(id_);
  form.set_size(static_cast<int>(threads_.size()));
  form.set_address(route_.address);
  for (const auto& member : members_) {
    form.set_rank(form.rank() + 1);
    member->Send([form, state](proto::ToReplica& message) {
      *message.mutable_form_group() = form;
      *message.mutable_form_group()->mutable_state() = *state;
    });
  }
  ABSL_RETURN_IF_ERROR(sums_.Form());
  for (const auto& member : members_)
    ABSL_RETURN_IF_ERROR(Await([&] { return member->StatusOf(job_, id_).formed(); }));
  return absl::OkStatus();
}

absl::Status Group::Await(const std::function<bool()>& is_done) {
  while (!is_done()) {
    ABSL_RETURN_IF_ERROR(Check(0));
    absl::SleepFor(absl::Milliseconds(1));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Group::Gather(std::string_view own) {
  proto::Gather all;
  all.set_job(job_);
  all.set_group(id_);
  all.set_data(own);
  for (const auto& member : members_) {
    ABSL_RETURN_IF_ERROR(Await([&] {
      const std::optional<std::string> theirs = member->TakeGathered(job_, id_);
      if (theirs) all.mutable_data()->append(*theirs);
      return theirs.has_value();
    }));
  }
  for (const auto& member : members_)
    member->Send([all](proto::ToReplica& message) { *message.mutable_gathered() = all; });
  return all.data();
}

// A member that is still computing, or still receiving its samples, is waited for much longer than
// one that waits too.
absl::Status Group::Check(double waiting_seconds) {
  const auto slowly = [](size_t bytes) { return static_cast<double>(bytes) / kSlowLinkBytesPerS; };
  const double computed = SteadySeconds() - begun_ - sums_.waited_seconds() - waiting_seconds;
  const bool is_overdue = update_ >= 0 && waiting_seconds > kMostLagS + kMostLagFactor * computed +
                                                                slowly(batch_bytes_);
  for (const auto& member : members_) {
    const proto::GroupStatus status = member->StatusOf(job_, id_);
    if (!member->IsAlive())
      return absl::UnavailableError(absl::StrCat("replica ", member->name(),
                                                 member->has_left() ? " has left" : " is silent"));
    if (!status.error().empty())
      return absl::UnavailableError(
          absl::StrCat("replica ", member->name(), " reports: ", PrintableText(status.error())));
    const double theirs = status.update() == update_ ? status.waiting_seconds() : 0;
    if (is_overdue && theirs == 0)
      return absl::DeadlineExceededError(
          absl::StrCat("replica ", member->name(), " has not done its share in time"));
    waiting_seconds = std::min(waiting_seconds, theirs);
  }
  if (update_ < 0 ? SteadySeconds() - begun_ < kLongestFormingS + slowly(state_bytes_)
                  : waiting_seconds < kLongestSumS + slowly(sums_.open_bytes()))
    return absl::OkStatus();
  return absl::DeadlineExceededError(
      absl::StrCat(update_ < 0 ? "the learners could not connect" : "a sum has stalled", " on ",
                   route_.interface, "; they must reach one another directly, on any TCP port"));
}

void Group::Anticipate(UnitKey key, const SharedTrajectory& trajectory) {
  const absl::MutexLock lock(mutex_);
  if (shards_.empty() || !sent_.insert(key).second) return;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (key.shard < shards_[i].first || key.shard >= shards_[i].second) continue;
    members_[i]->Send([job = job_, key, trajectory](proto::ToReplica& message) {
      proto::ShardSamples& samples = *message.mutable_shard_samples();
      samples.set_job(job);
      samples.set_round(key.round);
      samples.set_shard(key.shard);
      *samples.mutable_trajectory() = *trajectory;
    });
  }
}

absl::StatusOr<ppo::UpdateStats> Group::Learn(Agent& agent,
                                              std::span<const SharedTrajectory> shards,
                                              int64_t update) {
  update_ = update;
  begun_ = SteadySeconds();
  batch_bytes_ = shards.size() * shards.front()->observations().size();
  const Partitions partitions = agent.PartitionsOf(update);
  const std::vector<int> starts = ShareStarts(threads_, partitions.count);
  std::vector<std::pair<int, int>> needed;
  for (size_t rank = 1; rank < threads_.size(); ++rank)
    needed.push_back(partitions.ShardsOf(starts[rank], starts[rank + 1]));
  {
    const absl::MutexLock lock(mutex_);
    if (std::exchange(shards_, needed) != needed) sent_.clear();
    sent_.erase(sent_.begin(), sent_.lower_bound({update, 0}));
  }
  for (int shard = 0; shard < std::ssize(shards); ++shard)
    Anticipate({update, shard}, shards[shard]);
  for (size_t rank = 1; rank < threads_.size(); ++rank) {
    proto::Learn learn;
    learn.set_job(job_);
    learn.set_update(update);
    learn.set_first_partition(starts[rank]);
    learn.set_end_partition(starts[rank + 1]);
    members_[rank - 1]->Send(
        [learn](proto::ToReplica& message) { *message.mutable_learn() = learn; });
  }
  sums_.BeginUpdate(update, agent.WeightsSha256(), starts[1], partitions.count);
  absl::StatusOr<ppo::UpdateStats> stats =
      agent.Learn(shards, update, ppo::Share{0, starts[1], &sums_});
  const double taken = SteadySeconds() - begun_;
  const double alone = (taken - sums_.waited_seconds()) * partitions.count / starts[1];
  if (stats.ok() && taken > alone + 1) {
    LOG_EVERY_N_SEC(WARNING, 60) << absl::StrFormat(
        "an update took %.1f s with replicas, and would take about %.1f s without: a replica or "
        "the network is slow",
        taken, alone);
  }
  return stats;
}

}  // namespace landfall::learner
