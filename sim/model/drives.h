// What a model's own actuators say of its joints.
#pragma once

#include <mujoco/mujoco.h>

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace landfall::sim {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Backlash and cable randomizers add a second joint, the play joint, between a joint's motor and
// its link. Its name is this prefix followed by the name of the motor's joint.
inline constexpr std::string_view kPlayPrefix = "landfall/play/";

// Whether a joint is a play joint. The name is enough to tell, because compiling refuses a model
// whose own joints have such names.
bool IsPlayJointName(std::string_view name);
bool IsPlayJoint(const mjModel& model, int joint);

// The hinges and slides that can have a servo: those that follow no other joint.
std::vector<int> DrivableJoints(const mjModel& model);

struct Gains {
  double kp = 0;
  double kd = 0;
};

// An actuator that acts between the model's bodies, and so is neither a rotor nor a suction cup.
struct Drive {
  struct Joint {
    int id;
    // The joint's torque for a unit of the actuator's force, in the model's own pose.
    double moment;
  };

  int actuator;
  // Drivable ones, at least one. What acts on a joint that follows another acts on that.
  std::vector<Joint> joints;
};

// The drives of a model, without those that its file switches off.
class Drives {
 public:
  // `model` must outlive it.
  explicit Drives(const mjModel& model);

  [[nodiscard]] const std::vector<Drive>& all() const { return drives_; }

  // If the model has drives, whether one moves the joint. In any other model, such as a URDF, a
  // joint with a motor is one with a torque limit.
  [[nodiscard]] bool HasMotor(int joint) const;

  // The most that MuJoCo lets the actuators apply in both directions, or infinity.
  [[nodiscard]] double TorqueLimit(int joint) const;

  // Of the position and velocity actuators that move this joint alone, if there are any.
  [[nodiscard]] std::optional<Gains> StatedGains(int joint) const;

 private:
  const mjModel& model_;
  std::vector<Drive> drives_;
};

// Whether the actuator's control is a position that it holds.
bool IsPositionActuator(const mjModel& model, int actuator);

// The control at which a position actuator gives no force, at this length.
double RestingControl(const mjModel& model, int actuator, double length);

}  // namespace landfall::sim
