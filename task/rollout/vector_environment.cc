#include "task/rollout/vector_environment.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "task/rollout/episode_starts.h"

namespace landfall::rollout {
namespace {

// A thread takes whole groups of lanes, so some threads may have nothing to take.
int PartCount(const task::Task& task, const VectorEnvironment::Options& options) {
  const int lanes = sim::FastestLaneCount(task.engine);
  return std::min(options.threads, (options.envs + lanes - 1) / lanes);
}

}  // namespace

VectorEnvironment::VectorEnvironment(std::shared_ptr<const task::Task> task, Options options)
    : task_(std::move(task)), options_(options), pool_(PartCount(*task_, options) - 1) {
  const int64_t lanes = std::min(options.envs, sim::FastestLaneCount(task_->engine));
  const int64_t groups = (options.envs + lanes - 1) / lanes;
  const int count = pool_.threads() + 1;
  const auto start_of = [&](int part) {
    return static_cast<int>(std::min<int64_t>(options.envs, groups * part / count * lanes));
  };
  for (int i = 0; i < count; ++i) {
    Part& part = parts_.emplace_back(task_, static_cast<int>(lanes));
    part.first = start_of(i);
    part.end = start_of(i + 1);
    part.batch.Resize(part.end - part.first);
    part.packed.resize(part.batch.environment().packed_state_bytes());
  }
  RestartCurriculum({});
}

void VectorEnvironment::RestartCurriculum(const proto::CurriculumState& reached) {
  curriculum_ = std::make_unique<task::Curriculum>(task_->curriculum_spec,
                                                   task_->experiment().curriculum().adr(),
                                                   options_.envs, proto::CurriculumState());
  curriculum_->WarmStart(reached);
  conditions_.assign(task_->experiment().rollout().lag() + 1, NextConditions());
}

proto::Conditions VectorEnvironment::NextConditions() const {
  task::Progress progress = curriculum_->progress();
  progress.stages[0] = held_stage_.value_or(progress.stages[0]);
  return task::TrainingConditions(task_->curriculum_spec, progress);
}

absl::Status VectorEnvironment::HoldStage(std::optional<int> stage) {
  const int stages = task_->curriculum_spec.tracks(0).stages_size();
  if (stage && (*stage < 0 || *stage >= stages))
    return absl::InvalidArgumentError(
        absl::StrCat("stage: the experiment has stages 0 to ", stages - 1, ", not ", *stage));
  proto::CurriculumState reached = curriculum_->Save();
  reached.mutable_tracks(0)->set_stage(stage.value_or(this->stage()));
  held_stage_ = stage;
  RestartCurriculum(reached);
  return absl::OkStatus();
}

absl::Status VectorEnvironment::ForEachPart(const std::function<void(Part&)>& work) {
  if (steps_ < 0) return absl::FailedPreconditionError("the environments need a reset with a seed");
  pool_.ParallelFor(static_cast<int>(parts_.size()), [&](int index) {
    try {
      work(parts_[index]);
    } catch (const sim::MujocoError& error) {
      parts_[index].status =
          absl::InternalError(absl::StrCat("MuJoCo cannot start an episode: ", error.what()));
    }
  });
  absl::Status status;
  for (Part& part : parts_) status.Update(std::exchange(part.status, absl::OkStatus()));
  if (!status.ok()) steps_ = -1;
  return status;
}

void VectorEnvironment::StartEpisode(Part& part, int env, int64_t index, int64_t start_step) const {
  task::EpisodeStart start = TrainingStart(*task_, seed_, part.first + env, index, start_step);
  if (!options_.staggers) start.step_limit = task_->episode_steps;
  part.batch.environment().Reset(part.batch.StateOf(env), start, conditions_.front(),
                                 part.batch.LaneOf(env));
}

void VectorEnvironment::Observe(Part& part, int env, std::span<float> observations) {
  const std::span<const float> values =
      part.batch.environment().Observation(part.batch.StateOf(env));
  std::ranges::copy(values, &observations[(part.first + env) * values.size()]);
}

absl::Status VectorEnvironment::Reset(uint64_t seed, std::span<float> observations) {
  seed_ = Random(seed);
  steps_ = 0;
  RestartCurriculum({});
  return ForEachPart([&](Part& part) {
    for (int env = 0; env < part.end - part.first; ++env) {
      StartEpisode(part, env, 0, 0);
      Observe(part, env, observations);
    }
  });
}

absl::Status VectorEnvironment::SkipEpisodes(std::span<float> observations) {
  return ForEachPart([&](Part& part) {
    for (int env = 0; env < part.end - part.first; ++env) {
      StartEpisode(part, env, part.batch.environment().EpisodeIndex(part.batch.StateOf(env)) + 1,
                   steps_);
      Observe(part, env, observations);
    }
  });
}

void VectorEnvironment::StepPart(Part& part, std::span<const float> actions,
                                 const Transition& transition) const {
  EnvironmentBatch& batch = part.batch;
  task::Environment& environment = batch.environment();
  const size_t width = task_->action_size();
  const bool ends_round = (steps_ + 1) % task_->experiment().rollout().steps() == 0;
  const auto begin = [&](int env) {
    return environment.Act(batch.StateOf(env), actions.subspan((part.first + env) * width, width),
                           batch.LaneOf(env));
  };
  const auto finish = [&](int env, const task::StepResult& result) {
    const sim::State state = batch.StateOf(env);
    transition.rewards[part.first + env] = result.reward;
    transition.outcomes[part.first + env] = result.outcome;
    if (result.outcome != StepOutcome::kContinued) {
      auto& [record, observation] = part.ended.emplace_back();
      environment.Record(state, record);
      record.set_env(part.first + env);
      observation.resize(task_->observation_size());
      if (result.outcome != StepOutcome::kDiverged)
        std::ranges::copy(environment.Observation(state), observation.begin());
      StartEpisode(part, env, record.index() + 1, steps_ + 1);
    }
    // A worker's states are rounded like this between rounds, because they may travel.
    if (ends_round) {
      environment.layout().Pack(state, part.packed);
      environment.layout().Unpack(part.packed, state);
    }
    Observe(part, env, transition.observations);
  };
  part.ended.clear();
  batch.Step(0, part.end - part.first, begin, finish);
}

absl::Status VectorEnvironment::Step(std::span<const float> actions, const Transition& transition) {
  ended_.clear();
  ABSL_RETURN_IF_ERROR(ForEachPart([&](Part& part) { StepPart(part, actions, transition); }));
  for (Part& part : parts_) std::ranges::move(part.ended, std::back_inserter(ended_));
  for (const EndedEpisode& episode : ended_) curriculum_->Add(episode.record);
  if (++steps_ % task_->experiment().rollout().steps() == 0) {
    curriculum_->Advance();
    conditions_.push_back(NextConditions());
    conditions_.pop_front();
  }
  return absl::OkStatus();
}

}  // namespace landfall::rollout
