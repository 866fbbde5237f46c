#pragma once

#include <mujoco/mujoco.h>

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/policy/controller_spec.h"
#include "common/sim/actuator_network.h"
#include "common/sim/names.h"
#include "common/sim/tool.h"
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

  // The model's own actuators that are driven, and where each is in ctrl.
  std::vector<policy::JointSpec> actuators;
  std::vector<int> control_indices;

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
  // By joint and then by actuator, as `robot.continuous_rating` has it; 0 where it is left out.
  std::vector<double> continuous_ratings;
  // An arm's end effector, and the way to it.
  std::optional<Frame> tool;
  policy::ToolSpec chain;
  policy::StepSpec steps;
  bool compensates_gravity = false;
  ActuatorNetworkSpec actuator_network;

  [[nodiscard]] bool floats() const { return base_position_index >= 0; }
  [[nodiscard]] int joint_count() const { return static_cast<int>(joints.size()); }
  [[nodiscard]] NameSet JointNames() const;
  // The joints and then the actuators: one for each of the controller's targets.
  [[nodiscard]] std::vector<policy::JointSpec> Outputs() const;
  [[nodiscard]] NameSet OutputNames() const;
  [[nodiscard]] NameSet FootNames(const mjModel& model) const;
};

// The hinges and slides that can be driven: those that follow no other joint.
std::vector<int> DrivableJoints(const mjModel& model);

// It also sets in `model` what the experiment says of armatures, actuators and collisions.
absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, mjModel& model);

}  // namespace landfall::sim
