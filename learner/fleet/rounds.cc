#include "learner/fleet/rounds.h"

#include <utility>

#include "task/rollout/evaluation_runner.h"

namespace landfall::learner {

Rounds::Rounds(const rollout::Plan& plan, int64_t first_round, std::vector<ShardStates> states)
    : plan_(plan),
      oldest_round_(first_round),
      next_round_(plan.shards(), first_round),
      states_(std::move(states)) {
  for (int shard = 0; shard < plan_.shards(); ++shard) QueueNextUnit(shard);
}

Rounds::Rounds(const proto::EvaluationUnit& evaluation)
    : Rounds(rollout::Plan(evaluation), 0,
             std::vector<ShardStates>(rollout::Plan(evaluation).shards())) {
  evaluation_ = evaluation;
}

void Rounds::QueueNextUnit(int shard) {
  const int64_t round = next_round_[shard];
  if (round >= plan_.updates()) return;
  if (plan_.VersionOf(round) <= newest_version_) {
    ready_.insert({round, shard});
  } else {
    waiting_for_version_.push_back(shard);
  }
}

void Rounds::Publish(int64_t version) {
  newest_version_ = version;
  for (const int shard : std::exchange(waiting_for_version_, {})) QueueNextUnit(shard);
}

void Rounds::GiveBack(UnitKey key) {
  if (Awaits(key)) ready_.insert(key);
}

proto::Unit Rounds::UnitOf(UnitKey key, bool has_states) const {
  proto::Unit unit;
  unit.set_round(key.round);
  unit.set_shard(key.shard);
  unit.set_policy_version(plan_.VersionOf(key.round));
  if (evaluation_)
    *unit.mutable_evaluation() =
        rollout::PartOf(*evaluation_, plan_.FirstEnv(key.shard), plan_.shard_envs);
  if (has_states && states_[key.shard] != nullptr) unit.set_states(*states_[key.shard]);
  return unit;
}

SharedTrajectory Rounds::Accept(UnitKey key, proto::UnitResult result) {
  PartialRound& partial = partial_[key.round];
  partial.round.results.resize(plan_.shards());
  partial.round.states.resize(plan_.shards());
  partial.round.trajectories.resize(plan_.shards());
  partial.round.trajectories[key.shard].reset(result.release_trajectory());
  states_[key.shard] =
      std::make_shared<const std::string>(std::exchange(*result.mutable_states(), {}));
  partial.round.states[key.shard] = states_[key.shard];
  partial.round.results[key.shard] = std::move(result);
  ++partial.received;
  ready_.erase(key);
  ++next_round_[key.shard];
  QueueNextUnit(key.shard);
  return partial.round.trajectories[key.shard];
}

int Rounds::received_units() const {
  const auto found = partial_.find(oldest_round_);
  return found == partial_.end() ? 0 : found->second.received;
}

bool Rounds::HasCompleteRound() const { return received_units() == plan_.shards(); }

Round Rounds::TakeCompleteRound() {
  return std::move(partial_.extract(oldest_round_++).mapped().round);
}

}  // namespace landfall::learner
