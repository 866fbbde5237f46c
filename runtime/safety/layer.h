#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"
#include "runtime/safety/command_guard.h"
#include "runtime/safety/finding.h"
#include "runtime/safety/measured.h"
#include "runtime/safety/reading_check.h"
#include "runtime/safety/rest.h"
#include "runtime/safety/servo_commands.h"
#include "runtime/safety/soft_start.h"

namespace landfall::runtime {

// Stands between targets and the servos, on a robot and in the gate. It leads the robot through the
// phases of landfall/runtime.h, and allocates only when it is made. Not thread-safe.
class SafetyLayer {
 public:
  enum class Use : uint8_t {
    kRobot,
    // No motor follows the commands, so no rule expects the robot to.
    kDryRun,
    // A simulated episode, which is under way from its first step.
    kEpisode,
  };

  // The joints of `controller` have the limits to keep.
  SafetyLayer(policy::ControllerSpec controller, policy::SafetySpec spec, float limit_scale,
              Use use);
  SafetyLayer(const SafetyLayer&) = delete;
  SafetyLayer& operator=(const SafetyLayer&) = delete;

  void Reset();

  // Before Watch, the caller's own rules may raise these: the first stops the robot at once, and
  // the second brings it to rest.
  Finding& stop() { return stop_; }
  Finding& finish() { return finish_; }
  // Likewise, for a reading of the joints or the IMU that is over its age limit.
  void NoteLateReading(double time_s, const char* name, double age_s);

  // Begins a step: the rules are applied, and the phase moves on.
  void Watch(double time_s, const Measured& measured);
  // Whether this step needs the policy's targets, and the command that the policy is to read.
  [[nodiscard]] bool needs_targets() const;
  [[nodiscard]] std::span<const float> command() const;
  // Ends the step.
  void Command(std::span<const float> targets, const Measured& measured,
               std::span<LandfallMotorCommand> commands);

  [[nodiscard]] LandfallPhase phase() const;
  // Why it has stopped, or is coming to rest.
  [[nodiscard]] const Finding& cause() const { return stop_.is_raised() ? stop_ : finish_; }
  // Of this step.
  [[nodiscard]] const Finding& warning() const { return warning_; }
  [[nodiscard]] const std::vector<policy::JointSpec>& joints() const { return controller_.joints; }
  [[nodiscard]] const ServoCommands& servos() const { return servos_; }

 private:
  [[nodiscard]] bool is_resting() const { return phase_ == LANDFALL_PHASE_COMING_TO_REST; }
  // Whether something that is this late belongs to a rare and short stall.
  bool RidesOut(double time_s, double age_s);
  void WatchClock(double time_s);
  void WatchJoints(const Measured& measured);
  void WatchTilt(std::span<const float> quaternion);
  void WatchTool(std::span<const float> positions);
  void WatchForBlocking(const Measured& measured);
  void BeginRest(const Measured& measured);
  void Advance(const Measured& measured);

  const policy::ControllerSpec controller_;
  const policy::SafetySpec spec_;
  float scale_;
  Use use_;
  // The readings that must agree before the motors come on.
  int readings_to_check_;
  std::vector<size_t> arm_joints_;
  ReadingCheck readings_;
  CommandGuard guard_;
  SoftStart soft_start_;
  Rest rest_;
  ServoCommands servos_;

  // Apart from balancing and being stopped, which follow from `rest_` and `stop_`.
  LandfallPhase phase_ = LANDFALL_PHASE_CHECKING;
  Finding stop_;
  Finding finish_;
  Finding warning_;
  Finding next_warning_;
  int blank_readings_ = 0;
  int good_readings_ = 0;
  // The soft start may lead the tool back into its box.
  bool was_in_workspace_ = false;
  double time_s_ = 0;
  double powered_at_s_ = 0;
  // In control periods, as the policy counts it.
  double running_s_ = 0;
  double stalled_at_s_ = 0;
  double mean_period_s_ = 0;
  // By joint.
  std::vector<double> blocked_s_;
};

}  // namespace landfall::runtime
