#include "learner/replicas/replica_team.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "absl/log/log.h"
#include "absl/time/clock.h"
#include "common/base/text.h"
#include "learner/fleet/dispatcher.h"
#include "learner/replicas/group.h"
#include "task/rollout/task_spec_message.h"

namespace landfall::learner {
namespace {

// A run's first update waits this long for the replicas that are there to accept it.
constexpr double kLongestAcceptingS = 5;
constexpr double kLongestBackoffS = 300;
constexpr double kForgivenAfterS = 30;

class ReplicaTeam final : public Team {
 public:
  ReplicaTeam(ReplicaService& service, int own_threads, TeamSpec spec)
      : service_(service), own_threads_(own_threads), spec_(std::move(spec)) {}

  ~ReplicaTeam() override {
    SetGroup(nullptr);
    for (const Candidate& candidate : candidates_) candidate.replica->CloseJob(job_);
  }

  void Anticipate(UnitKey key, const SharedTrajectory& trajectory) override {
    const absl::MutexLock lock(mutex_);
    if (group_ != nullptr) group_->Anticipate(key, trajectory);
  }

  absl::StatusOr<ppo::UpdateStats> Learn(Agent& agent, std::span<const SharedTrajectory> shards,
                                         int64_t update) override {
    if (agent.executor().device != ppo::Device::kCpu) {
      LOG_IF(INFO, !service_.Replicas().empty() && !std::exchange(has_begun_, true))
          << spec_.log_prefix
          << "a run on a GPU uses no replicas, since a CPU would compute other bits";
      return agent.Learn(shards, update);
    }
    Recruit(agent);
    Group::Members members = Choose(agent.PartitionsOf(update).count - 1);
    // Each failure takes at least one member away, so this ends.
    while (!members.empty()) {
      absl::Status failure = Regroup(members, agent);
      if (failure.ok()) {
        absl::StatusOr<ppo::UpdateStats> stats = group_->Learn(agent, shards, update);
        failure = group_->sums().failure();
        if (failure.ok()) {
          NoteSuccess();
          return stats;
        }
        spec_.redone_updates.Increment();
      }
      members = Survivors(failure, update);
    }
    SetGroup(nullptr);
    usage_ = {};
    return agent.Learn(shards, update);
  }

  [[nodiscard]] Usage usage() const override { return usage_; }

 private:
  struct Candidate {
    enum class Fitness : uint8_t { kUnknown, kFit, kUnfit };

    std::shared_ptr<RemoteReplica> replica;
    Fitness fitness = Fitness::kUnknown;
    // Whether it has completed an update since it joined or was last blamed.
    bool is_proven = false;
    // How often it has been blamed of late, and when it may be tried again.
    int failures = 0;
    double next_try = 0;
  };

  // Offers the run to new replicas, and reads their answers.
  void Recruit(const Agent& agent) {
    std::erase_if(candidates_,
                  [](const Candidate& candidate) { return candidate.replica->has_left(); });
    for (const std::shared_ptr<RemoteReplica>& replica : service_.Replicas()) {
      if (replica->has_left() || Find(replica) != nullptr) continue;
      candidates_.push_back({replica});
      replica->OpenJob(job_);
      replica->Send([job = job_, task_spec = spec_.task_spec,
                     precision = agent.executor().precision](proto::ToReplica& message) {
        proto::OfferJob& offer = *message.mutable_offer_job();
        offer.set_job(job);
        *offer.mutable_task_spec() = rollout::ToMessage(*task_spec);
        offer.set_uses_bfloat16(precision == ppo::Precision::kBfloat16);
      });
    }
    const double deadline =
        std::exchange(has_begun_, true) ? 0 : SteadySeconds() + kLongestAcceptingS;
    for (Candidate& candidate : candidates_) {
      while (!Judge(agent, candidate) && candidate.replica->IsAlive() && SteadySeconds() < deadline)
        absl::SleepFor(absl::Milliseconds(2));
    }
  }

  // Returns whether the candidate has answered the offer.
  bool Judge(const Agent& agent, Candidate& candidate) {
    if (candidate.fitness != Candidate::Fitness::kUnknown) return true;
    if (arithmetic_.empty()) arithmetic_ = agent.ArithmeticSha256().value_or("unknown");
    const std::optional<proto::JobAccepted> answer = candidate.replica->Acceptance(job_);
    if (!answer) return false;
    const bool is_fit = answer->arithmetic_sha256() == arithmetic_;
    candidate.fitness = is_fit ? Candidate::Fitness::kFit : Candidate::Fitness::kUnfit;
    LOG_IF(WARNING, !is_fit) << spec_.log_prefix << "replica " << candidate.replica->name()
                             << " is not used: "
                             << (answer->error().empty()
                                     ? "it computes other bits than the learner; give both the "
                                       "same build and the same kind of CPU"
                                     : PrintableText(answer->error()));
    return true;
  }

  Candidate* Find(const std::shared_ptr<RemoteReplica>& replica) {
    const auto found = std::ranges::find(candidates_, replica, &Candidate::replica);
    return found == candidates_.end() ? nullptr : &*found;
  }

  // Replicas that have been blamed come back a few at a time, so that a bad one cannot keep good
  // ones out. While all goes well, the group doubles with each update.
  [[nodiscard]] Group::Members Choose(int most) const {
    Group::Members members;
    int64_t suspects = 1 + std::ranges::count(candidates_, true, &Candidate::is_proven);
    for (const Candidate& candidate : candidates_) {
      if (std::ssize(members) < most && candidate.fitness == Candidate::Fitness::kFit &&
          candidate.replica->IsAlive() && SteadySeconds() >= candidate.next_try &&
          (candidate.is_proven || candidate.failures == 0 || suspects-- > 0))
        members.push_back(candidate.replica);
    }
    return members;
  }

  absl::Status Regroup(const Group::Members& members, const Agent& agent) {
    if (group_ != nullptr && group_->members() == members) return absl::OkStatus();
    SetGroup(nullptr);
    SetGroup(std::make_unique<Group>(job_, ++groups_, members, own_threads_));
    return group_->Form(agent);
  }

  void SetGroup(std::unique_ptr<Group> group) {
    const absl::MutexLock lock(mutex_);
    group_.swap(group);
  }

  void NoteSuccess() {
    usage_ = {.wait_seconds = group_->sums().waited_seconds()};
    for (const std::shared_ptr<RemoteReplica>& member : group_->members()) {
      Candidate& candidate = *Find(member);
      candidate.is_proven = true;
      if (SteadySeconds() > candidate.next_try + kForgivenAfterS) candidate.failures = 0;
      ++usage_.learners;
      usage_.other_threads += member->threads();
    }
  }

  // Ends the group, and returns the members that are not to blame. If none is dead or silent, the
  // blame falls on those that are not proven, or else on all.
  Group::Members Survivors(absl::Status failure, int64_t update) {
    // A member's sums may fail just before the stream of the one that died ends.
    absl::SleepFor(absl::Milliseconds(50));
    Group::Members members = group_->members();
    SetGroup(nullptr);
    const auto is_lost = [&failure](const auto& member) {
      if (member->has_left())
        failure = absl::UnavailableError("replica " + member->name() + " has left");
      return !member->IsAlive();
    };
    if (std::erase_if(members, is_lost) == 0) {
      const bool are_all_proven = std::ranges::all_of(
          members, [this](const auto& member) { return Find(member)->is_proven; });
      std::erase_if(members, [&](const auto& member) {
        Candidate& candidate = *Find(member);
        if (candidate.is_proven && !are_all_proven) return false;
        candidate.is_proven = false;
        candidate.next_try =
            SteadySeconds() + std::min(kLongestBackoffS, std::exp2(candidate.failures++));
        return true;
      });
    }
    LOG(WARNING) << spec_.log_prefix << failure.message() << "; update " << update + 1
                 << " goes on with " << members.size()
                 << (members.size() == 1 ? " replica" : " replicas");
    return members;
  }

  static inline std::atomic<int64_t> next_job = 1;

  ReplicaService& service_;
  const int own_threads_;
  const TeamSpec spec_;
  const int64_t job_ = next_job++;
  // The replicas that have been offered the run, in the order in which they joined.
  std::vector<Candidate> candidates_;
  std::string arithmetic_;
  bool has_begun_ = false;
  int64_t groups_ = 0;
  Usage usage_;
  // Only the trainer's thread changes `group_`. It holds the mutex to do so, and others to read it.
  absl::Mutex mutex_;
  std::unique_ptr<Group> group_;
};

}  // namespace

MakeTeam TeamsWithReplicas(ReplicaService& service, int own_threads) {
  return [&service, own_threads](const TeamSpec& spec) {
    return std::make_unique<ReplicaTeam>(service, own_threads, spec);
  };
}

}  // namespace landfall::learner
