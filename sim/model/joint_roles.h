// Which joints the policy drives, which a servo holds, and which move freely.
#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "common/config/key_error.h"
#include "proto/experiment.pb.h"
#include "sim/model/drives.h"

namespace landfall::sim {

// The key `robot.NAME`, for errors.
inline config::KeyPath RobotKey(const char* name) { return {"robot", name}; }

// By MuJoCo's ids. A drivable joint that is in no list is moved by a driven or a held actuator.
struct JointRoles {
  // In the order of the policy's tensors.
  std::vector<int> driven;
  std::vector<int> held;
  std::vector<int> passive;
  std::vector<int> driven_actuators;
  // Position actuators that move several joints, which servos on those joints could not stand in
  // for.
  std::vector<int> held_actuators;
  // Driven joints that a driven actuator moves too, because the experiment names both.
  std::vector<int> driven_twice;
};

// `robot.joints` and `robot.passive_joints` may be unset. A pattern among the joints passes over
// those that a driven actuator moves, and over those with no motor unless it matches only such.
absl::StatusOr<JointRoles> FindRoles(const proto::Robot& wanted, const mjModel& model,
                                     const Drives& drives);

// The root of the first driven joint's tree. Without one, that of the first body that a driven
// actuator pushes or that moves at all, or else 0.
int RootOf(const JointRoles& roles, const mjModel& model);

// The drivable joints that names and patterns match, with no regard to their motors.
absl::StatusOr<std::vector<int>> MatchJoints(const proto::Value& patterns, const char* key,
                                             const mjModel& model);

// A list of the elements' names, as an experiment would state it.
proto::Value NamesValue(const mjModel& model, mjtObj type, std::span<const int> ids);

}  // namespace landfall::sim
