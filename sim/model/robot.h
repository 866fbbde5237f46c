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
  // Whether there are joints between the IMU and the base.
  bool is_jointed = false;
  // The rotation from the IMU's frame to the base's in the default pose, as a quaternion (w, x, y,
  // z). Unset if the two frames are parallel.
  std::optional<std::array<double, 4>> turn;
  // The index of the IMU's axis that points to the robot's left or right, or -1 if none does.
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
  // One pair for each servo joint that has a play joint: the servo joint's index in `joints`, and
  // the play joint's index in qpos.
  std::vector<std::pair<int, int>> play;
  // The indices in `joints` of the joints whose motors supply the gravity compensation, within
  // their torque limits.
  std::vector<int> lifting_joints;

  // The model's own actuators that stay on, driven ones first and then held ones, and the index of
  // each in ctrl.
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
  // For each geom, whether it is in the base's kinematic tree, and whether it is part of a foot.
  std::vector<bool> owns_geom;
  std::vector<bool> is_foot_geom;
  // The robot's weight in the nominal model, before any randomization.
  double weight_n = 0;
  // `robot.continuous_rating` for each joint and then each actuator, or 0 where it gives none.
  std::vector<double> continuous_ratings;
  // An arm's end effector, and the kinematic chain from the world to it.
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

// Resolves the experiment's `robot` against `model`. It also writes the experiment's armatures,
// damping, gravity compensation, actuator choices and collision settings into `model`.
absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, mjModel& model);

}  // namespace landfall::sim
