#pragma once

#include <mujoco/mujoco.h>

#include <vector>

#include "absl/status/statusor.h"
#include "common/policy/controller_spec.h"
#include "common/sim/names.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// The experiment's `robot`, resolved against the compiled model.
struct Robot {
  // The driven joints, and where each is in mjModel's joints, in qpos and in qvel.
  std::vector<policy::JointSpec> joints;
  std::vector<int> joint_ids;
  std::vector<int> position_indices;
  std::vector<int> velocity_indices;

  int base_body = 0;
  // The base's free joint in qpos and qvel, or -1 if it has none.
  int base_position_index = -1;
  int base_velocity_index = -1;

  // Geom ids.
  std::vector<int> feet;
  // By geom id: whether it is part of the kinematic tree that the base is in.
  std::vector<bool> owns_geom;

  [[nodiscard]] bool floats() const { return base_position_index >= 0; }
  [[nodiscard]] int joint_count() const { return static_cast<int>(joints.size()); }
  [[nodiscard]] NameSet JointNames() const;
  [[nodiscard]] NameSet FootNames(const mjModel& model) const;
};

absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, const mjModel& model);

}  // namespace landfall::sim
