#pragma once

#include <array>
#include <cstdio>
#include <span>
#include <vector>

#include "common/policy/deployment.h"
#include "landfall/runtime.h"

namespace landfall::runtime {

// What the robot reports, in the controller's order. Each is empty if the layer does not need it.
struct Measured {
  std::span<const float> positions;
  std::span<const float> velocities;
  std::span<const float> quaternion;
  std::span<const float> command;
};

// Stands between targets and the servos. It allocates only when it is made. Not thread-safe.
class SafetyLayer {
 public:
  // `controller` must outlive it.
  SafetyLayer(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
              float limit_scale);

  void Reset();

  // Begins a step: any of the rules may stop the robot, and the soft start may end.
  void Watch(double time_s, const Measured& measured);
  // Ends it. `targets` count only while it is running.
  void Command(std::span<const float> targets, const Measured& measured,
               std::span<LandfallMotorCommand> commands);

  // The first reason stays. The message is printf's.
  template <typename... Values>
  void Stop(const char* reason, const char* format, Values... values) {
    if (state_ == LANDFALL_STATE_STOPPED) return;
    state_ = LANDFALL_STATE_STOPPED;
    reason_ = reason;
    std::snprintf(message_.data(), message_.size(), format, values...);
  }

  [[nodiscard]] LandfallState state() const { return state_; }
  [[nodiscard]] const char* reason() const { return reason_; }
  [[nodiscard]] const char* message() const { return message_.data(); }

 private:
  struct Motion {
    float start = 0;
    // The last target that was sent, its rate, and how fast that falls once stopped.
    float target = 0;
    float speed = 0;
    float braking = 0;
    // Where the joint itself could come to rest, as of the last good reading.
    float rest = 0;
    float blocked_s = 0;
  };

  void WatchClock(double time_s);
  void WatchJoints(const Measured& measured);
  void WatchPose(const Measured& measured);
  void WatchCommand(const Measured& measured);
  void WatchForBlocking(const Measured& measured);
  void Begin(double time_s, const Measured& measured);
  [[nodiscard]] float StartingTarget(size_t index) const;
  [[nodiscard]] float Limited(size_t index, float target, const Measured& measured) const;
  void Move(size_t index, float wanted, const Measured& measured);
  [[nodiscard]] LandfallMotorCommand Following(size_t index) const;
  LandfallMotorCommand Stopping(size_t index);

  const policy::ControllerSpec& controller_;
  policy::SafetySpec spec_;
  float scale_;
  float period_s_;
  // Those that must not push for long: not a leg's or a gripper's.
  std::vector<size_t> arm_joints_;

  LandfallState state_ = LANDFALL_STATE_STARTING;
  const char* reason_ = "";
  std::array<char, 240> message_{};
  // Whether a step has found the robot in order: since the last reset, and ever, so that there is a
  // pose to hold.
  bool has_begun_ = false;
  bool has_pose_ = false;
  // The soft start may lead the tool back into its box.
  bool was_in_workspace_ = false;
  double start_s_ = 0;
  double soft_start_s_ = 0;
  double time_s_ = 0;
  double mean_period_s_ = 0;
  std::vector<Motion> motions_;
};

}  // namespace landfall::runtime
