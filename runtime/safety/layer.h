#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"
#include "runtime/safety/command_guard.h"
#include "runtime/safety/course_check.h"
#include "runtime/safety/finding.h"
#include "runtime/safety/measured.h"
#include "runtime/safety/reading_check.h"
#include "runtime/safety/rest.h"
#include "runtime/safety/servo_commands.h"
#include "runtime/safety/soft_start.h"

namespace landfall::runtime {

// The safety layer between the policy's targets and the servos, both on a robot and in the gate. It
// leads the robot through the phases in landfall/runtime.h. It allocates only in its constructor,
// and is not thread-safe.
class SafetyLayer {
 public:
  enum class Use : uint8_t {
    kRobot,
    // No motor follows the commands, so the rules that expect the robot to move are off.
    kDryRun,
    // A simulated episode, in which the policy acts from the first step, with no soft start.
    kEpisode,
  };

  // The layer enforces the limits of the joints in `controller`.
  SafetyLayer(policy::ControllerSpec controller, policy::SafetySpec spec, float limit_scale,
              Use use);
  SafetyLayer(const SafetyLayer&) = delete;
  SafetyLayer& operator=(const SafetyLayer&) = delete;

  void Reset();

  // The caller's own rules may raise these findings before Watch. `stop` stops the robot at once,
  // and `finish` brings it to rest.
  Finding& stop() { return stop_; }
  Finding& finish() { return finish_; }
  // Reports, before Watch, a joint or IMU reading that is older than its limit. That stops the
  // robot, unless the delay is part of a tolerated stall.
  void NoteLateReading(double time_s, const char* name, double age_s);

  // Begins a step: applies the rules to the readings, and advances the phase.
  void Watch(double time_s, const Measured& measured);
  // Whether this step needs the policy's targets, and the command that the policy is to read.
  [[nodiscard]] bool needs_targets() const;
  [[nodiscard]] std::span<const float> command() const;
  // While the robot comes to rest, shortens the way to its goal in the controller's `inputs`.
  void DrawGoalNear(std::span<float> inputs) const;
  // Ends the step: writes the servo commands. `targets` is read only if needs_targets() is true.
  void Command(std::span<const float> targets, const Measured& measured,
               std::span<LandfallMotorCommand> commands);

  [[nodiscard]] LandfallPhase phase() const;
  // Why the robot has stopped, or is coming to rest.
  [[nodiscard]] const Finding& cause() const { return stop_.is_raised() ? stop_ : finish_; }
  // The warning of the current step, if any.
  [[nodiscard]] const Finding& warning() const { return warning_; }
  [[nodiscard]] const std::vector<policy::JointSpec>& joints() const { return controller_.joints; }
  [[nodiscard]] const ServoCommands& servos() const { return servos_; }

 private:
  [[nodiscard]] bool is_resting() const { return phase_ == LANDFALL_PHASE_COMING_TO_REST; }
  // Whether a step or a reading that is `age_s` old is part of a stall that is short and rare
  // enough to tolerate.
  bool ToleratesStall(double time_s, double age_s);
  void WatchClock(double time_s);
  void WatchJoints(const Measured& measured);
  void WatchTilt(std::span<const float> quaternion);
  void WatchTool(std::span<const float> positions);
  void WatchCourse(const Measured& measured);
  void WatchGoalInputs(std::span<const float> inputs);
  void WatchForBlocking(const Measured& measured);
  void BeginRest(const Measured& measured);
  void Advance(const Measured& measured);

  const policy::ControllerSpec controller_;
  const policy::SafetySpec spec_;
  float scale_;
  Use use_;
  // The number of consecutive good readings that are needed before the motors come on.
  int readings_to_check_;
  std::vector<size_t> arm_joints_;
  ReadingCheck readings_;
  CommandGuard guard_;
  CourseCheck course_;
  SoftStart soft_start_;
  Rest rest_;
  ServoCommands servos_;

  // Never the balancing or the stopped phase: phase() derives those from `rest_` and `stop_`.
  LandfallPhase phase_ = LANDFALL_PHASE_CHECKING;
  Finding stop_;
  Finding finish_;
  Finding warning_;
  Finding next_warning_;
  int blank_readings_ = 0;
  int good_readings_ = 0;
  // Whether the tool has been in the workspace since the reset. Until it has, the soft start may
  // lead it back in.
  bool was_in_workspace_ = false;
  double time_s_ = 0;
  double powered_at_s_ = 0;
  // How long the policy has run, in whole control periods, as the policy's own clock counts it.
  double running_s_ = 0;
  double stalled_at_s_ = 0;
  double mean_period_s_ = 0;
  // For each joint, how long it has pushed at its torque limit without moving.
  std::vector<double> blocked_s_;
};

}  // namespace landfall::runtime
