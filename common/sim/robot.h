#pragma once

#include <mujoco/mujoco.h>

#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/policy/controller_spec.h"
#include "common/sim/names.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// Comes before a driven joint's name in that of the joint that stands for its play.
inline constexpr std::string_view kPlayPrefix = "landfall/play/";

// The experiment's `robot`, resolved against the compiled model.
struct Robot {
  // The driven joints, and where each is in mjModel's joints, in qpos and in qvel.
  std::vector<policy::JointSpec> joints;
  std::vector<int> joint_ids;
  std::vector<int> position_indices;
  std::vector<int> velocity_indices;
  // For each driven joint that has a second one for its play: its index, and that one's in qpos.
  std::vector<std::pair<int, int>> play;

  int base_body = 0;
  // The base's free joint in qpos and qvel, or -1 if it has none.
  int base_position_index = -1;
  int base_velocity_index = -1;

  // Geom ids.
  std::vector<int> feet;
  // By geom id: whether it is part of the kinematic tree that the base is in.
  std::vector<bool> owns_geom;
  // Of the nominal model.
  double weight_n = 0;

  [[nodiscard]] bool floats() const { return base_position_index >= 0; }
  [[nodiscard]] int joint_count() const { return static_cast<int>(joints.size()); }
  [[nodiscard]] NameSet JointNames() const;
  [[nodiscard]] NameSet FootNames(const mjModel& model) const;
};

absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, const mjModel& model);

}  // namespace landfall::sim
