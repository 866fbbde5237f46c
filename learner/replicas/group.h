#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "learner/replicas/remote_replica.h"
#include "learner/replicas/sum_process.h"
#include "learner/training/agent.h"

namespace landfall::learner {

// Cuts `partitions` among members in proportion to their `threads`, with at least one for each.
// Returns where each member's share starts, and then the end of the last.
std::vector<int> ShareStarts(std::span<const int> threads, int partitions);

// The learner and some replicas, which share every update of a run until one of them fails. The
// learner has rank 0. Only Anticipate may be called by another thread than the one that made it.
class Group {
 public:
  using Members = std::vector<std::shared_ptr<RemoteReplica>>;

  // The `members` have accepted the job.
  Group(int64_t job, int64_t id, Members members, int own_threads);
  // Disbands the group.
  ~Group();

  [[nodiscard]] const Members& members() const { return members_; }

  // Gives the members the agent's state, and connects them.
  absl::Status Form(const Agent& agent);

  // As Agent::Learn. There must be a partition for each learner.
  absl::StatusOr<ppo::UpdateStats> Learn(Agent& agent, std::span<const SharedTrajectory> shards,
                                         int64_t update) ABSL_LOCKS_EXCLUDED(mutex_);

  // Sends a trajectory to the members that will need it if the next update is shared as the last.
  void Anticipate(UnitKey key, const SharedTrajectory& trajectory) ABSL_LOCKS_EXCLUDED(mutex_);

  [[nodiscard]] const SumProcess& sums() const { return sums_; }

 private:
  absl::StatusOr<std::string> Gather(std::string_view own);
  // Polls until `is_done`, or until Check fails.
  absl::Status Await(const std::function<bool()>& is_done);
  absl::Status Check(double waiting_seconds);

  const int64_t job_;
  const int64_t id_;
  const Members members_;
  // By rank.
  std::vector<int> threads_;
  // The route to the members on other machines, if there are any.
  Route route_;
  SumProcess sums_;
  // When the forming or the last update began, and roughly the size of that update's batch.
  double begun_;
  size_t batch_bytes_ = 0;
  // What Form sends to all members together.
  size_t state_bytes_ = 0;
  // The update under way, or -1 while the group forms.
  int64_t update_ = -1;

  absl::Mutex mutex_;
  // By member: the shards that it reads, as a first and an end.
  std::vector<std::pair<int, int>> shards_ ABSL_GUARDED_BY(mutex_);
  // The trajectories that have been sent for those shards.
  std::set<UnitKey> sent_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace landfall::learner
