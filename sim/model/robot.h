#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"
#include "sim/model/actuator_network.h"
#include "sim/model/feet.h"
#include "sim/model/joint_roles.h"
#include "sim/model/linkages.h"
#include "sim/model/names.h"
#include "sim/model/tool.h"

namespace landfall::sim {

// Where the gyroscope and the orientation are measured.
struct Imu {
  Frame frame{};
  // Whether joints lie between it and the base.
  bool is_jointed = false;
  // w x y z, IMU to base, in the default pose. Unset if the two frames are parallel.
  std::optional<std::array<double, 4>> turn;
  // Which of its axes points to the robot's left or right, or -1 if none does.
  int lateral_axis = -1;
};

// The experiment's `robot`, resolved against the compiled model.
struct Robot {
  JointRoles roles;
  // The joints with a servo, driven ones first and then held ones, and where each is in mjModel's
  // joints, in qpos and in qvel.
  std::vector<policy::JointSpec> joints;
  std::vector<int> joint_ids;
  std::vector<int> position_indices;
  std::vector<int> velocity_indices;
  // The names of the other hinges and slides: passive ones, and those that an actuator moves.
  std::vector<std::string> other_joints;
  // For each joint with a servo that has a second joint for its play: its index, and that one's in
  // qpos.
  std::vector<std::pair<int, int>> play;
  // The indices of those whose motors bear the gravity compensation, within their torque limits.
  std::vector<int> lifting_joints;

  // The model's own actuators that are driven and then those that are held, and where each is in
  // ctrl.
  std::vector<policy::JointSpec> actuators;
  std::vector<int> control_indices;

  // The body whose motion the task is about: the root of a free robot, or else the IMU's body.
  int base_body = 0;
  // The base's free joint in qpos and qvel, or -1 if it has none.
  int base_position_index = -1;
  int base_velocity_index = -1;
  Imu imu;

  Linkages linkages;
  // All of qpos in the default pose, with the linkages closed.
  std::vector<double> default_qpos;

  std::vector<Foot> feet;
  // By geom id: whether it is part of the kinematic tree that the base is in, and of a foot.
  std::vector<bool> owns_geom;
  std::vector<bool> is_foot_geom;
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
  [[nodiscard]] int driven_joint_count() const { return static_cast<int>(roles.driven.size()); }
  [[nodiscard]] NameSet JointNames() const;
  [[nodiscard]] NameSet DrivenJointNames() const;
  // The joints and then the actuators: one for each of the controller's targets.
  [[nodiscard]] std::vector<policy::JointSpec> Outputs() const;
  [[nodiscard]] NameSet OutputNames() const;
  [[nodiscard]] NameSet FootNames() const;
};

// It also sets in `model` what the experiment says of armatures, actuators and collisions.
absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, mjModel& model);

}  // namespace landfall::sim
