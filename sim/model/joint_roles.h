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

// The lists hold MuJoCo's ids. A drivable joint that is in none of them is moved by a driven or a
// held actuator.
struct JointRoles {
  // The joints that the policy drives, in the order of the policy's tensors.
  std::vector<int> driven;
  std::vector<int> held;
  std::vector<int> passive;
  std::vector<int> driven_actuators;
  // Position actuators that move several joints. They stay on and hold their position, because
  // servos on the single joints could not replace them.
  std::vector<int> held_actuators;
  // Driven joints that a driven actuator moves too, because the experiment names both.
  std::vector<int> driven_twice;
};

// Assigns the roles. `robot.joints` and `robot.passive_joints` may be unset. A pattern in
// `robot.joints` skips the joints that a driven actuator moves. It also skips the joints with no
// motor, unless it matches only such joints.
absl::StatusOr<JointRoles> FindRoles(const proto::Robot& wanted, const mjModel& model,
                                     const Drives& drives);

// The robot's root body, which is that of the first driven joint's tree. With no driven joint, it
// is the root of the first body that a driven actuator acts on, or else of the first joint's body.
// It is 0 if nothing moves.
int RootOf(const JointRoles& roles, const mjModel& model);

// The drivable joints that `patterns` match, whether or not they have a motor. Errors name the key
// `robot.KEY`.
absl::StatusOr<std::vector<int>> MatchJoints(const proto::Value& patterns, const char* key,
                                             const mjModel& model);

// A list of the elements' names, as an experiment would state it.
proto::Value NamesValue(const mjModel& model, mjtObj type, std::span<const int> ids);

}  // namespace landfall::sim
