#include "task/rollout/training_runner.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/packed.h"
#include "task/rollout/episode_starts.h"

namespace landfall::rollout {
namespace {

void AppendFloats(std::span<const float> values, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace

TrainingRunner::TrainingRunner(const std::shared_ptr<const task::Task>& task)
    : TrainingRunner(task, task->engine, sim::FastestLaneCount(task->engine)) {}

TrainingRunner::TrainingRunner(std::shared_ptr<const task::Task> task, sim::EngineKind engine,
                               int lanes)
    : batch_(std::move(task), engine, lanes),
      plan_(batch_.task().experiment()),
      seed_(batch_.task().experiment().seed()),
      noise_(batch_.task().action_size()) {
  // Reserve one ending for each environment. The buffers grow only in a round that has more endings
  // than any before.
  endings_.reserve(plan_.EnvCount(0));
  ended_states_.reserve(plan_.EnvCount(0) * environment().state_bytes());
}

absl::StatusOr<proto::UnitResult> TrainingRunner::Run(const Actor& actor, const proto::Unit& unit,
                                                      const std::atomic<bool>& cancel,
                                                      std::span<const std::byte> whole_states) {
  try {
    ABSL_RETURN_IF_ERROR(Begin(actor, unit, whole_states));
    // A group takes all of its steps before the next one starts, so that its environments keep
    // their lanes and stay in the cache.
    const int lanes = environment().lanes();
    const int group = lanes > 1 ? lanes : env_count_;
    for (int first = 0; first < env_count_; first += group) {
      const int end = std::min(first + group, env_count_);
      for (int step = 0; step < plan_.steps; ++step) {
        batch_.Infer(actor.network(), first, end);
        batch_.Step(
            first, end,
            [&](int env) { return cancel ? std::span<const float>() : Explore(actor, env, step); },
            [&](int env, const task::StepResult& result) { RecordStep(actor, env, step, result); });
        if (cancel) return absl::CancelledError("the unit is no longer needed");
      }
    }
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("MuJoCo cannot start an episode: ", error.what()));
  }
  return Finish(unit);
}

absl::Status TrainingRunner::Begin(const Actor& actor, const proto::Unit& unit,
                                   std::span<const std::byte> whole_states) {
  if (unit.shard() < 0 || unit.shard() >= plan_.shards() || unit.round() < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no shard ", unit.shard(), " in round ", unit.round()));
  }
  first_env_ = plan_.FirstEnv(unit.shard());
  env_count_ = plan_.EnvCount(unit.shard());
  first_step_ = unit.round() * plan_.steps;
  batch_.Resize(env_count_, actor.network());
  const size_t packed_bytes = environment().packed_state_bytes();
  const std::span<const std::byte> states =
      whole_states.empty() ? std::as_bytes(std::span(unit.states())) : whole_states;
  size_t expected = unit.round() == 0 || states.empty() ? 0 : env_count_ * packed_bytes;
  if (!whole_states.empty()) expected = batch_.states().size();
  if (states.size() != expected) {
    return absl::InvalidArgumentError(
        absl::StrCat("the unit has ", states.size(), " bytes of state, not ", expected));
  }
  const size_t samples = static_cast<size_t>(env_count_) * plan_.steps;
  observations_.resize(samples * batch_.task().observation_size());
  actions_.resize(samples * batch_.task().action_size());
  log_probabilities_.resize(samples);
  rewards_.resize(samples);
  outcomes_.resize(samples);
  endings_.clear();
  ended_states_.clear();

  std::ranges::copy(whole_states, batch_.states().begin());
  for (int env = 0; whole_states.empty() && env < env_count_; ++env) {
    if (states.empty()) {
      StartEpisode(actor, env, 0, first_step_);
    } else {
      environment().Unpack(states.subspan(env * packed_bytes), batch_.StateOf(env),
                           batch_.LaneOf(env));
    }
  }
  first_memories_.clear();
  for (int env = 0; env < env_count_; ++env)
    std::ranges::copy(environment().NetworkMemory(batch_.StateOf(env)),
                      std::back_inserter(first_memories_));
  return absl::OkStatus();
}

void TrainingRunner::StartEpisode(const Actor& actor, int env, int64_t index, int64_t start_step) {
  environment().Reset(batch_.StateOf(env),
                      TrainingStart(batch_.task(), seed_, first_env_ + env, index, start_step),
                      actor.conditions(), batch_.LaneOf(env));
}

std::span<const float> TrainingRunner::Explore(const Actor& actor, int env, int step) {
  const sim::State state = batch_.StateOf(env);
  const size_t sample = static_cast<size_t>(env) * plan_.steps + step;
  const std::span<const float> observation = environment().Observation(state);
  std::ranges::copy(observation, &observations_[sample * observation.size()]);

  const std::span<float> action = batch_.ActionOf(env);
  const Random random =
      seed_.Fork(Purpose::kExploration).Fork(first_env_ + env).Fork(first_step_ + step);
  log_probabilities_[sample] = actor.Explore(random, noise_, action);
  std::ranges::copy(action, &actions_[sample * action.size()]);
  return batch_.Act(env);
}

void TrainingRunner::RecordStep(const Actor& actor, int env, int step,
                                const task::StepResult& result) {
  const sim::State state = batch_.StateOf(env);
  const size_t sample = static_cast<size_t>(env) * plan_.steps + step;
  if (watcher_) watcher_(first_env_ + env, state, result);
  rewards_[sample] = result.reward;
  outcomes_[sample] = result.outcome;
  if (result.outcome == StepOutcome::kContinued) return;

  if (result.outcome == StepOutcome::kDiverged) DiscardEpisode(env, step);
  endings_.push_back({env, step, ended_states_.size()});
  ended_states_.insert(ended_states_.end(), state.begin(), state.end());
  StartEpisode(actor, env, environment().EpisodeIndex(state) + 1, first_step_ + step + 1);
}

// The physics goes wrong some steps before a divergence is caught, so all of the episode's samples
// in this round are discarded.
void TrainingRunner::DiscardEpisode(int env, int last_step) {
  const size_t observation_size = batch_.task().observation_size();
  const size_t action_size = batch_.task().action_size();
  for (int step = last_step; step >= 0; --step) {
    const size_t sample = static_cast<size_t>(env) * plan_.steps + step;
    if (step < last_step && outcomes_[sample] != StepOutcome::kContinued) break;
    outcomes_[sample] = StepOutcome::kDiverged;
    rewards_[sample] = log_probabilities_[sample] = 0;
    std::fill_n(&observations_[sample * observation_size], observation_size, 0);
    std::fill_n(&actions_[sample * action_size], action_size, 0);
  }
}

proto::UnitResult TrainingRunner::Finish(const proto::Unit& unit) {
  proto::UnitResult result;
  result.set_round(unit.round());
  result.set_shard(unit.shard());
  const sim::StateLayout& layout = environment().layout();
  result.mutable_states()->resize(env_count_ * layout.packed_bytes());
  for (int env = 0; env < env_count_; ++env) {
    const std::span<std::byte> packed = std::as_writable_bytes(std::span(*result.mutable_states()))
                                            .subspan(env * layout.packed_bytes());
    layout.Pack(batch_.StateOf(env), packed);
    // The next round must start from the same rounded values wherever it runs.
    layout.Unpack(packed, batch_.StateOf(env));
  }
  proto::Trajectory& trajectory = *result.mutable_trajectory();
  trajectory.set_observations(Packed(observations_));
  trajectory.set_memories(Packed(first_memories_));
  trajectory.set_actions(Packed(actions_));
  trajectory.set_log_probabilities(Packed(log_probabilities_));
  trajectory.set_rewards(Packed(rewards_));
  trajectory.set_outcomes(Packed(outcomes_));
  for (int env = 0; env < env_count_; ++env) {
    AppendFloats(environment().Observation(batch_.StateOf(env)),
                 *trajectory.mutable_last_observations());
  }
  std::ranges::sort(endings_, {},
                    [](const Ending& ending) { return std::tuple(ending.env, ending.step); });
  for (const Ending& ending : endings_) {
    const sim::State state(&ended_states_[ending.offset], environment().state_bytes());
    proto::EpisodeRecord& record = *result.add_episodes();
    environment().Record(state, record);
    record.set_env(first_env_ + ending.env);
    if (record.ending() == proto::EpisodeRecord::TIMED_OUT) {
      AppendFloats(environment().Observation(state), *trajectory.mutable_final_observations());
    }
  }
  return result;
}

}  // namespace landfall::rollout
