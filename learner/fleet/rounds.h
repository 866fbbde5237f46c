#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/unit.pb.h"
#include "task/rollout/plan.h"

namespace landfall::learner {

// Earlier rounds sort first, since the next update waits for them.
struct UnitKey {
  int64_t round = 0;
  int shard = 0;

  auto operator<=>(const UnitKey&) const = default;
};

// A shard's environment states, which the learner never looks into. Null before round 0.
using ShardStates = std::shared_ptr<const std::string>;

using SharedTrajectory = std::shared_ptr<const proto::Trajectory>;

// A complete round, in shard order.
struct Round {
  // Each shard's result. Its states and its trajectory have been moved into the members below.
  std::vector<proto::UnitResult> results;
  std::vector<ShardStates> states;
  std::vector<SharedTrajectory> trajectories;
};

// Which units of one experiment can run, and what has come back. A unit is ready when its shard's
// previous round is in and its policy version exists, so at most lag + 1 rounds are ever held.
// Not thread-safe.
class Rounds {
 public:
  // `states` has one entry per shard, as round `first_round - 1` left it.
  Rounds(const rollout::Plan& plan, int64_t first_round, std::vector<ShardStates> states);
  // Makes a single round whose units are the episodes of `evaluation`.
  explicit Rounds(const proto::EvaluationUnit& evaluation);

  // Records that the policy versions up to `version` exist, which may make more units ready.
  void Publish(int64_t version);

  [[nodiscard]] const std::set<UnitKey>& ready() const { return ready_; }

  // Takes a ready unit, which then stays open until it is accepted or given back.
  void Take(UnitKey key) { ready_.erase(key); }
  void GiveBack(UnitKey key);

  // Whether the unit's result is still missing.
  [[nodiscard]] bool Awaits(UnitKey key) const { return next_round_[key.shard] == key.round; }

  // With `has_states`, it requires that Awaits(key) is true, as Accept always does.
  [[nodiscard]] proto::Unit UnitOf(UnitKey key, bool has_states) const;
  // Returns the result's trajectory.
  SharedTrajectory Accept(UnitKey key, proto::UnitResult result);

  [[nodiscard]] bool HasCompleteRound() const;
  Round TakeCompleteRound();

  // The oldest policy version that any remaining unit acts with.
  [[nodiscard]] int64_t OldestNeededVersion() const { return plan_.VersionOf(oldest_round_); }
  [[nodiscard]] const std::optional<proto::EvaluationUnit>& evaluation() const {
    return evaluation_;
  }
  // The number of results that have arrived for the oldest round.
  [[nodiscard]] int received_units() const;

 private:
  struct PartialRound {
    Round round;
    int received = 0;
  };

  void QueueNextUnit(int shard);

  rollout::Plan plan_;
  std::optional<proto::EvaluationUnit> evaluation_;
  int64_t oldest_round_;
  int64_t newest_version_ = -1;
  // For each shard, the round that it runs next and the states from which that round starts.
  std::vector<int64_t> next_round_;
  std::vector<ShardStates> states_;
  std::set<UnitKey> ready_;
  std::vector<int> waiting_for_version_;
  std::map<int64_t, PartialRound> partial_;
};

}  // namespace landfall::learner
