#include "transfer/view/live_episode.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "task/rollout/episode_starts.h"
#include "task/rollout/evaluation_runner.h"
#include "transfer/eval/safety_limits.h"
#include "transfer/eval/summary.h"

namespace landfall::transfer {
namespace {

absl::Status CannotStart(const sim::MujocoError& error) {
  return absl::InvalidArgumentError(absl::StrCat("an episode cannot start: ", error.what()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<LiveEpisode>> LiveEpisode::Open(const SubjectOptions& options,
                                                               sim::EngineKind engine, int seed) {
  ABSL_ASSIGN_OR_RETURN(Source source, LoadSource(options));
  std::unique_ptr<LiveEpisode> live(new LiveEpisode(std::move(source), seed));
  ABSL_RETURN_IF_ERROR(live->Rebuild(engine, {}));
  return live;
}

absl::Status LiveEpisode::Reset(int episode, const rollout::Actor& actor,
                                rollout::EnvironmentBatch& batch) const {
  task::EpisodeStart start = rollout::EvaluationStart(batch.task(), seed_, episode);
  start.step_limit = std::numeric_limits<int>::max();
  // The episode starts in a copy, so that a failure leaves the present one.
  std::vector<std::byte> state(batch.environment().state_bytes());
  batch.environment().HoldCommands(held_commands_);
  try {
    batch.environment().Reset(state, start, actor.conditions());
  } catch (const sim::MujocoError& error) {
    return CannotStart(error);
  }
  batch.states() = std::move(state);
  return absl::OkStatus();
}

absl::Status LiveEpisode::Rebuild(sim::EngineKind engine, const Pins& pins) {
  ABSL_ASSIGN_OR_RETURN(const Scenario scenario, WithRanges(source_.scenario, pins));
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(*scenario.task, engine));
  ABSL_ASSIGN_OR_RETURN(rollout::Actor actor,
                        rollout::Actor::Create(*scenario.task, scenario.version));
  auto batch = std::make_unique<rollout::EnvironmentBatch>(scenario.task, engine);
  batch->Resize(1, actor.network());
  ABSL_RETURN_IF_ERROR(Reset(episode_, actor, *batch));
  actor_ = std::make_unique<rollout::Actor>(std::move(actor));
  batch_ = std::move(batch);
  engine_ = engine;
  pins_ = pins;
  steps_ = 0;
  return EndLog();
}

absl::Status LiveEpisode::StartEpisode(int episode) {
  ABSL_RETURN_IF_ERROR(Reset(episode, *actor_, *batch_));
  episode_ = episode;
  steps_ = 0;
  return EndLog();
}

absl::Status LiveEpisode::EndLog() {
  if (!log_) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const bool is_written, log_->EndEpisode());
  logs_written_ += is_written ? 1 : 0;
  return absl::OkStatus();
}

absl::Status LiveEpisode::Correct(std::span<const float> action) {
  if (!action.empty() && std::ssize(action) != task().action_size())
    return absl::InvalidArgumentError(
        absl::StrFormat("the action has %d values, not %d", task().action_size(), action.size()));
  correction_.assign(action.begin(), action.end());
  return absl::OkStatus();
}

absl::Status LiveEpisode::Step(Actions actions) {
  batch_->Infer(actor_->network(), 0, 1);
  const std::span<float> action = batch_->ActionOf(0);
  if (actions == Actions::kZero) std::ranges::fill(action, 0);
  if (actions == Actions::kExploring) {
    std::vector<float> noise(action.size());
    actor_->Explore(seed_.Fork(Purpose::kExploration).Fork(episode_).Fork(steps_), noise, action);
  }
  policy::Correct(correction_, action);
  StepOutcome outcome = StepOutcome::kDiverged;
  try {
    const std::span<const float> targets = environment().Act(state(), action);
    if (log_) {
      ABSL_RETURN_IF_ERROR(
          log_->Add(environment(), targets, !correction_.empty(), source_.weights_sha256));
    }
    outcome = environment().Drive(state(), targets).outcome;
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(error.what());
  }
  const bool is_up = ++steps_ >= task().episode_steps && held_commands_.empty();
  if (outcome == StepOutcome::kContinued && !is_up) return absl::OkStatus();
  proto::EpisodeRecord record;
  environment().Record(state(), record);
  last_ending_ = absl::StrFormat(
      "Episode %d %s after %.1f s.", episode_,
      record.success() ? "succeeded" : "failed (" + CauseOfFailure(task(), record) + ")",
      steps_ * task().world.period_s());
  return StartEpisode(episode_ + 1);
}

absl::Status LiveEpisode::Steer(std::span<const double> commands) {
  if (!commands.empty() && std::ssize(commands) != task().command_size())
    return absl::InvalidArgumentError(absl::StrFormat("the commands have %d values, not %d",
                                                      task().command_size(), commands.size()));
  held_commands_.assign(commands.begin(), commands.end());
  environment().HoldCommands(commands);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<task::Range>> LiveEpisode::CommandRanges() const {
  constexpr int kEpisodes = 200;
  try {
    task::Environment scratch(source_.scenario.task);
    return DrawnCommandRanges(source_.scenario, kEpisodes, scratch);
  } catch (const sim::MujocoError& error) {
    return CannotStart(error);
  }
}

absl::Status LiveEpisode::Push(const sim::Vector3& change) {
  const sim::Robot& robot = task().world.robot;
  if (!robot.floats()) return absl::InvalidArgumentError("a fixed base cannot be pushed");
  sim::Simulator& simulator = environment().simulator();
  mju_addTo3(&simulator.Open().data.qvel[robot.base_velocity_index], change.data());
  simulator.Commit();
  return absl::OkStatus();
}

absl::Status LiveEpisode::SetEngine(sim::EngineKind engine) { return Rebuild(engine, pins_); }

absl::Status LiveEpisode::Pin(int randomizer, std::optional<double> value) {
  if (randomizer < 0 || randomizer >= std::ssize(task().randomizers))
    return absl::InvalidArgumentError(absl::StrCat("there is no randomizer ", randomizer));
  Pins pins = pins_;
  pins.erase(randomizer);
  if (value) pins[randomizer] = MakeRange(*value, *value);
  return Rebuild(engine_, pins);
}

absl::Status LiveEpisode::TakePolicy(const Source& newer) {
  proto::PolicyVersion version = newer.scenario.version;
  ABSL_RETURN_IF_ERROR(rollout::Actor::Create(task(), version).status());
  for (const auto& [randomizer, range] : pins_)
    *version.mutable_conditions()->mutable_ranges(randomizer) = range;
  ABSL_ASSIGN_OR_RETURN(rollout::Actor actor, rollout::Actor::Create(task(), version));
  actor_ = std::make_unique<rollout::Actor>(std::move(actor));
  // A student's network has other sizes than its teacher's.
  batch_->Resize(1, actor_->network());
  source_ = newer;
  return absl::OkStatus();
}

}  // namespace landfall::transfer
