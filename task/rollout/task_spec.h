#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "common/base/mirror.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// All that the learner knows of a compiled task. It never simulates, so it holds no model.
struct TaskSpec {
  static TaskSpec Of(const std::shared_ptr<const task::Task>& task);

  [[nodiscard]] const proto::Experiment& experiment() const { return bundle.experiment(); }
  [[nodiscard]] int action_size() const { return controller.action_size(); }

  proto::Bundle bundle;
  policy::ControllerSpec controller;
  task::CurriculumSpec curriculum_spec;
  // The size of the actor's and the critic's observations together.
  int observation_size = 0;
  std::vector<std::string> measure_channels;
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  std::string engine_reason;
  // The size of one environment's packed state.
  size_t state_bytes = 0;
  uint64_t state_layout = 0;
  // Where in the observation each frame of a `draws` term ends.
  std::vector<int> draws_ends;
  // Empty unless the networks are symmetric.
  Mirror observation_mirror;
  Mirror action_mirror;
  task::Demonstrations demonstrations;
};

}  // namespace landfall::rollout
