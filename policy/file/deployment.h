#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "policy/file/policy.h"

namespace landfall::policy {

// One term's part of the input "command", and the values of it that the gate judged.
struct CommandSpec {
  // The values are stored in exports.
  enum class Kind : uint8_t {
    // A velocity is clamped to its limits, and zero asks the robot to stand.
    kVelocity = 0,
    // A goal is x y z in the world frame, and then w x y z if it has 7 values. A goal outside its
    // limits is rejected, since the nearest allowed place may be nothing like what was meant.
    kGoal = 1,
    // An orientation is w x y z in the world frame. It is rejected if it is not of unit length, or
    // if it is outside its limits, which are for a w that is not negative.
    kOrientation = 2,
    // A heading is an angle about the vertical, in rad. One outside its limits is rejected.
    kHeading = 3,
  };

  Kind kind = Kind::kVelocity;
  int size = 0;
  // If above 0, a goal must be a pose of the tool with no joint farther than this from its default.
  float joint_offset = 0;
  // If above 0, the goals lead from one to the next. The limits then hold only for the first goal,
  // and each later one must be within this distance of the one before, in m.
  float longest_step_m = 0;
};

// An input other than "command" that tells the policy where its goal is, such as the way to it.
struct GoalInput {
  // An index into the controller's inputs.
  int input = 0;
  // The limit on the length of its values as a vector, in the input's own unit.
  float longest = 0;
};

// The convex hull of some points, which lies inside a collision shape of an arm or of a fixed
// object. It is in the world frame, with each joint of the tool's chain at its `reference`.
struct ArmShape {
  // The last link of that chain that moves it, or -1 if none does.
  int link = -1;
  // A sphere around the points, with its centre inside their hull.
  Vector centre{};
  float radius = 0;
  std::vector<Vector> points;
  // The indices of the other shapes that it must not touch. Each pair is listed once.
  std::vector<int> avoids;
  // The height of the ground, if it must not touch that.
  float ground_m = -std::numeric_limits<float>::infinity();
};

// The experiment's `safety`, resolved for its robot.
struct SafetySpec {
  float soft_start_s = 0;
  // The first timeout applies to control steps and onboard sensors, and the second to all other
  // signals.
  float step_timeout_s = 0;
  float signal_timeout_s = 0;
  // The tilt of the base at which the robot is stopped, or 0 for no limit.
  float max_tilt_rad = 0;
  // The box in which the tool must stay, if there is a tool, in the world frame.
  Vector workspace_low{};
  Vector workspace_high{};
  // A floating robot stops by going limp, with `damping_scale` times kd. Any other robot slows down
  // and holds its position.
  bool floats = false;
  float damping_scale = 0;
  // The limits of each value of the input "command".
  std::vector<float> command_low;
  std::vector<float> command_high;
  // The terms of that input, in the order of their values.
  std::vector<CommandSpec> commands;
  // Whether it is a floating robot that falls without its policy, and so cannot lie down by itself.
  bool balances = false;
  // The farthest from its default that an arm's joint may be when the motors come on.
  float max_start_offset = 1;
  // The world's z axis in the IMU's frame, in the default pose.
  Vector up = {0, 0, 1};
  // [3, targets]: the change of the targets that turns a standing robot by 1 rad about the world's
  // x, y and z while its feet stay where they are. Empty unless it stands on three feet or more.
  std::vector<float> sway;
  // The targets at which the body is as near the ground as the legs can bring it. Empty for the
  // same robots as `sway`.
  std::vector<float> crouch;
  std::vector<GoalInput> goal_inputs;
  // Empty unless the robot is an arm with a fixed base and a tool.
  std::vector<ArmShape> arm_shapes;
};

// Only this verdict lets a policy power a robot.
inline constexpr const char* kPassedVerdict = "passed";

// What the runtime loads.
struct Deployment {
  Policy policy;
  SafetySpec safety;
  std::string weights_sha256;
  // "passed", "passed with changes", "failed" or "not run".
  std::string verdict;
  // The first steps of an episode, as a worker ran them: [steps, inputs] and [steps, targets].
  std::vector<float> golden_inputs;
  std::vector<float> golden_targets;
};

// Whether the policy gives the golden targets on this machine. If not, `error` says where.
bool PassesGoldenSteps(const Deployment& deployment, std::string& error);

}  // namespace landfall::policy
