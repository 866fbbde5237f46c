#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"
#include "sim/engine/world.h"
#include "task/compile/demonstrations.h"
#include "task/compile/networks.h"
#include "task/compile/observation_group.h"
#include "task/curriculum/curriculum_spec.h"
#include "task/expression/program.h"
#include "task/motion/motion.h"
#include "task/term.h"

namespace landfall::task {

struct WeightedReward {
  Staged weight;
  Reward value;
  RewardTraits traits;
};

struct Ending {
  Termination holds;
  // Whether the episode is then judged by the limits under `success`, as one that times out is.
  bool may_succeed = false;
};

struct LimitedMeasure {
  Measure measure;
  // A measure under `success` has one or both of these limits.
  std::optional<double> below;
  std::optional<double> above;

  // Whether the channel's value is within the limits. A channel that measured nothing fails a
  // limit.
  [[nodiscard]] bool Keeps(const Tally& channel) const {
    return (!below || channel.sum < *below * channel.count) &&
           (!above || channel.sum > *above * channel.count);
  }
};

// An experiment compiled against its model. Immutable and shared between threads; Environment runs
// it.
struct Task {
  // The experiment in this bundle has every term's type and defaults written out.
  proto::Bundle bundle;
  sim::World world;
  // The engine that trains, and a sentence that says why.
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  std::string engine_reason;
  int episode_steps = 0;
  CurriculumSpec curriculum_spec;
  expression::Programs programs;

  // Null without `motion.file`.
  std::shared_ptr<const Motion> motion;
  // MuJoCo's qpos in each of the states that `starts` names.
  Rows starts;
  // What `check` has to say about the files of those two.
  std::vector<std::string> data_warnings;

  std::vector<Bound<Variable>> variables;
  std::vector<Bound<Randomizer>> randomizers;
  std::vector<Bound<Event>> events;
  std::vector<Bound<Command>> commands;
  ObservationGroup actor;
  // What the critic reads after the actor's observation.
  ObservationGroup critic;
  Mirror action_mirror;
  // Empty in a worker.
  Demonstrations demonstrations;
  std::vector<Bound<WeightedReward>> rewards;
  std::vector<Bound<Ending>> terminations;
  // The terms under `success`, followed by those under `measures`.
  std::vector<Bound<LimitedMeasure>> measures;

  [[nodiscard]] const proto::Experiment& experiment() const { return bundle.experiment(); }
  [[nodiscard]] int observation_size() const { return actor.size + critic.size; }
  [[nodiscard]] int action_size() const { return actor.spec.action_size(); }
  [[nodiscard]] int recurrent_width() const { return RecurrentWidth(experiment()); }
  [[nodiscard]] int command_size() const;
  [[nodiscard]] size_t variable_size() const;
  // "NAME" or "NAME.CHANNEL" for each tally of an episode.
  [[nodiscard]] std::vector<std::string> MeasureChannels() const;
  // The training conditions with the main track at `stage`, and the rest of the curriculum at its
  // start.
  [[nodiscard]] proto::Conditions Stage(int stage) const {
    return TrainingConditions(curriculum_spec, {.stages = {stage}});
  }
};

// Errors carry the KeyPath of the value at fault.
absl::StatusOr<std::shared_ptr<const Task>> CompileTask(proto::Bundle bundle);

}  // namespace landfall::task
