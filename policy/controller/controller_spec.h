#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "policy/graph/chain.h"
#include "policy/graph/image.h"
#include "policy/graph/pose.h"

namespace landfall::policy {

// A raw signal in SI units. A step's inputs are passed as one array, in the order of their specs.
struct InputSpec {
  // What its values belong to. The values are stored in policy files.
  enum class Order : uint8_t {
    // The values have an order of their own, which is unrelated to the joints'.
    kOwn = 0,
    // One value for each joint, in the controller's order. The runtime reorders the caller's.
    kJoints = 1,
    // One for each joint, and then one for each actuator.
    kJointsAndActuators = 2,
  };

  std::string name;
  int size = 0;
  std::string unit;
  // The frame and the order of its values, in words.
  std::string frame;
  // Only a simulator can supply it.
  bool privileged = false;
  // The shape of a camera's image. It is all 0 for any other input.
  ImageShape image;
  Order order = Order::kOwn;
  // The robot's own sensors give it at every control step. Any other input may come more slowly.
  bool is_onboard = false;

  bool operator==(const InputSpec&) const = default;
};

inline constexpr int kMostFrames = 256;

// One part of what the network reads.
struct FeatureSpec {
  // The values are stored in policy files.
  enum class Kind : uint8_t {
    // An input less `offset`.
    kInput = 0,
    // The unit vector of gravity in the body frame, from an input w x y z, body to world.
    kGravity = 1,
    // The previous action, clipped; zeros at the start.
    kLastAction = 2,
    // The sine and cosine of a phase that starts at 0.
    kClock = 3,
    // The same as kClock, except that both values are 0 while every value of the input is 0.
    kRestingClock = 4,
    // The translation (kOffset) and the rotation vector (kTurn) from the place `other` to the place
    // `input`, in the world frame.
    kOffset = 5,
    kTurn = 6,
    // The x and y axes of the place `input`.
    kAxes = 7,
    // The targets that steps have reached, less the measured positions.
    kLead = 8,
    // The sines and then the cosines of the angles that it takes of an input.
    kSinCos = 9,
    // The columns `picks` of the motion clip, `steps_ahead` control steps from now.
    kMotion = 10,
    // knee / (knee + d) for each distance d of an input, and 0 where d is 0, which is no reading.
    kNearness = 11,
  };
  // A place is one of these, or an input: x y z, or w x y z, or both in that order.
  static constexpr int kOrigin = -1;
  static constexpr int kTool = -2;
  static constexpr int kToolTarget = -3;

  Kind kind = Kind::kInput;
  // An index into the inputs, for the kinds that read one.
  int input = 0;
  // Empty, or one for each value that it takes of the input.
  std::vector<float> offset;
  float frequency_hz = 0;
  // The steps of history, newest first. Steps before the episode's start repeat its first step.
  int frames = 1;
  int other = kOrigin;
  // If above 0, an offset or a turn v becomes v / (knee + |v|), which is most sensitive near 0.
  float knee = 0;
  // For kInput, kLead, kSinCos and kMotion: the indices of the values to take, or empty for all.
  std::vector<int> picks;
  int steps_ahead = 0;

  bool operator==(const FeatureSpec&) const = default;
};

// A joint with a servo, in rad and N m, or m and N. Or one of the model's own actuators.
struct JointSpec {
  // What its target is. The values are stored in policy files.
  enum class Mode : uint8_t {
    // The servo applies kp (target - q) - kd dq.
    kPosition = 0,
    // It applies kd (target - dq).
    kVelocity = 1,
    kTorque = 2,
    // An actuator's control, in its own unit. The default position and the limits are control
    // values.
    kControl = 3,
  };

  // The target of a zero action.
  [[nodiscard]] float neutral_target() const {
    return mode == Mode::kPosition || mode == Mode::kControl ? default_position : 0;
  }

  [[nodiscard]] std::pair<float, float> target_range() const {
    if (mode == Mode::kPosition || mode == Mode::kControl) return {lower_limit, upper_limit};
    const float limit = mode == Mode::kVelocity ? speed_limit : torque_limit;
    return {-limit, limit};
  }
  // Whether its target depends on the last one, through the filter or the speed limit.
  [[nodiscard]] bool is_shaped() const {
    return smoothing > 0 || (mode == Mode::kPosition && std::isfinite(speed_limit));
  }

  std::string name;
  float kp = 0;
  float kd = 0;
  float default_position = 0;
  float action_scale = 0;
  // Infinite where the joint has none.
  float lower_limit = 0;
  float upper_limit = 0;
  float torque_limit = 0;
  float speed_limit = std::numeric_limits<float>::infinity();
  // The share of the last target that remains in the next.
  float smoothing = 0;
  Mode mode = Mode::kPosition;
  // The settings of Interpolate, which is used if the look-ahead is above 0.
  float lookahead_s = 0;
  float acceleration_limit = std::numeric_limits<float>::infinity();
  float jerk_limit = std::numeric_limits<float>::infinity();
  // The servo applies these two, and not the controller.
  float torque_rate_limit = std::numeric_limits<float>::infinity();
  bool compensates_gravity = false;
  // No action moves it: its target is always the neutral one.
  bool is_held = false;

  // Whether the joint turns without end, like a wheel, so that its position says nothing about the
  // robot's pose.
  [[nodiscard]] bool is_unbounded() const {
    return mode == Mode::kVelocity && std::isinf(lower_limit) && std::isinf(upper_limit);
  }

  bool operator==(const JointSpec&) const = default;
};

// The share of the way to the default pose that an arm's redundant joints move in a second.
inline constexpr float kPostureRate = 1;

// How actions move position targets. The values are stored in policy files.
struct StepSpec {
  enum class Space : uint8_t {
    // Not by steps: target = default position + scale x action.
    kNone = 0,
    // Each target moves by scale x action.
    kJoints = 1,
    // The first actions move the tool's target, in the world frame. The rest are as in kNone, for
    // the joints outside its chain.
    kTool = 2,
  };
  enum class Rotation : uint8_t {
    // Three more actions turn the tool.
    kSteps = 0,
    // The tool keeps its orientation in the default pose.
    kHeld = 1,
    kFree = 2,
  };

  Space space = Space::kNone;
  Rotation rotation = Rotation::kSteps;
  float tool_step_m = 0;
  float tool_step_rad = 0;
  // The damping of the least-squares inverse kinematics that turn a tool's step into joint steps.
  float damping = 0;
  // The farthest that a target may be from its joint.
  float max_lead = 0;

  [[nodiscard]] int tool_actions() const {
    if (space != Space::kTool) return 0;
    return rotation == Rotation::kSteps ? 6 : 3;
  }

  bool operator==(const StepSpec&) const = default;
};

// A motion clip that the controller plays from its first step on. It then stays at the last row.
struct MotionSpec {
  // A row ends with these values of the base: the direction of gravity and the linear and angular
  // velocities, all in its own frame, and its height.
  static constexpr int kBaseValues = 10;

  [[nodiscard]] int steps() const { return width > 0 ? static_cast<int>(rows.size()) / width : 0; }

  // One row for each control step: the joints' positions, their velocities, and the base's values.
  // Without a clip, there are no rows and the width is 0.
  std::vector<float> rows;
  int width = 0;
  // Whether a driven joint's position target is an offset from the clip, not from the default pose.
  bool offsets_targets = false;

  bool operator==(const MotionSpec&) const = default;
};

// Everything between raw sensor values and joint targets, except what is learned.
struct ControllerSpec {
  double period_s = 0;
  float action_clip = 0;
  // In the order of the targets. Actuators come last.
  std::vector<JointSpec> joints;
  std::vector<InputSpec> inputs;
  std::vector<FeatureSpec> features;
  ToolSpec tool;
  StepSpec steps;
  // The input with the joints' positions, or -1. A tool and steps need it.
  int joint_input = -1;
  MotionSpec motion;

  [[nodiscard]] int input_size() const {
    int size = 0;
    for (const InputSpec& input : inputs) size += input.size;
    return size;
  }
  // The number of joints, without the actuators.
  [[nodiscard]] int joint_count() const {
    return static_cast<int>(std::ranges::count_if(
        joints, [](const JointSpec& joint) { return joint.mode != JointSpec::Mode::kControl; }));
  }
  // What follows "INPUT." in the name of a log's column: a joint's name, or the value's number.
  [[nodiscard]] std::string ElementName(const InputSpec& input, int index) const {
    return input.order == InputSpec::Order::kOwn ? std::to_string(index) : joints[index].name;
  }
  [[nodiscard]] int action_size() const {
    const size_t by_tool = steps.space == StepSpec::Space::kTool ? tool.links.size() : 0;
    const auto held = std::ranges::count_if(joints, &JointSpec::is_held);
    return steps.tool_actions() + static_cast<int>(joints.size() - by_tool - held);
  }
  [[nodiscard]] bool IsMovedByTool(int joint) const {
    return steps.space == StepSpec::Space::kTool &&
           std::ranges::count(tool.links, joint, &ToolSpec::Link::joint) > 0;
  }

  // For each joint and actuator: the action that moves it, or -1 if it is held or moved by the
  // tool.
  [[nodiscard]] std::vector<int> ActionsByJoint() const {
    std::vector<int> actions(joints.size());
    int next = steps.tool_actions();
    for (int i = 0; i < std::ssize(joints); ++i)
      actions[i] = IsMovedByTool(i) || joints[i].is_held ? -1 : next++;
    return actions;
  }

  // For each action: the name of the joint or actuator that it moves, or of the tool's motion.
  [[nodiscard]] std::vector<std::string> ActionNames() const {
    std::vector<std::string> names = {"tool.x",      "tool.y",      "tool.z",
                                      "tool.turn_x", "tool.turn_y", "tool.turn_z"};
    names.resize(steps.tool_actions());
    for (int i = 0; i < std::ssize(joints); ++i) {
      if (!IsMovedByTool(i) && !joints[i].is_held) names.push_back(joints[i].name);
    }
    return names;
  }

  bool operator==(const ControllerSpec&) const = default;
};

}  // namespace landfall::policy
