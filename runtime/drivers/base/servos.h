#pragma once

#include <span>
#include <vector>

#include "landfall/runtime.h"
#include "runtime/drivers/base/source.h"

namespace landfall::drivers {

// The last command of one servo, and its interpolator. It has no pointers, so that the guard can go
// on from it in shared memory.
struct ServoState {
  LandfallMotorCommand command;
  LandfallSetpoint setpoint;
};

// Turns the commands of a control step into those of the robot's own, faster rate.
class Servos {
 public:
  // `source` and `states` must outlive it.
  Servos(const Source& source, std::span<ServoState> states, double period_s);

  void Begin(std::span<const float> positions);
  // Each of these advances by `periods`, and returns the commands to send.
  std::span<const LandfallMotorCommand> Follow(std::span<const LandfallMotorCommand> wanted,
                                               int periods);
  // A stop uses no reading, since the readings may have ceased. No Follow may come after it.
  std::span<const LandfallMotorCommand> Stop(int periods);

 private:
  void Interpolate(size_t index, double target, int periods);

  const Source& source_;
  std::span<ServoState> states_;
  double period_s_;
  std::vector<LandfallMotorCommand> sent_;
  // Where each joint comes to rest. Empty until the stop.
  std::vector<double> rests_;
};

// The torque that `command` asks for at this position and velocity, before its limit.
inline float TorqueOf(const LandfallMotorCommand& command, float position, float velocity) {
  return command.kp * (command.position - position) + command.kd * (command.velocity - velocity) +
         command.torque;
}

}  // namespace landfall::drivers
