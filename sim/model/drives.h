// The motors, torque limits and gains that a model's own actuators give its joints.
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

// The ids, in ascending order, of the joints that can have a servo: the hinges and slides that
// neither mimic another joint nor are play joints.
std::vector<int> DrivableJoints(const mjModel& model);

struct Gains {
  double kp = 0;
  double kd = 0;
};

// An actuator that acts between the model's bodies. Rotors and suction cups apply external forces,
// so they are not drives.
struct Drive {
  struct Joint {
    int id;
    // The moment arm: the joint's torque for a unit of the actuator's force, at qpos0.
    double moment;
  };

  int actuator;
  // The drivable joints that the actuator moves; there is at least one. A force on a mimic joint
  // counts as a force on its leader.
  std::vector<Joint> joints;
};

// The drives of a model, except those in actuator groups that the model disables.
class Drives {
 public:
  // `model` must outlive this object.
  explicit Drives(const mjModel& model);

  [[nodiscard]] const std::vector<Drive>& all() const { return drives_; }

  // Whether a drive moves the joint. In a model with no drives, such as a URDF, a joint has a motor
  // if it has a torque limit.
  [[nodiscard]] bool HasMotor(int joint) const;

  // The largest torque that MuJoCo lets the actuators apply to the joint in both directions, or
  // infinity if there is no limit.
  [[nodiscard]] double TorqueLimit(int joint) const;

  // The summed gains of the position and velocity actuators that move only this joint, or nullopt
  // if there are none.
  [[nodiscard]] std::optional<Gains> StatedGains(int joint) const;

 private:
  const mjModel& model_;
  std::vector<Drive> drives_;
};

// Whether the actuator's control is a position that it holds.
bool IsPositionActuator(const mjModel& model, int actuator);

// The control at which a position actuator of this `length` applies no force.
double RestingControl(const mjModel& model, int actuator, double length);

}  // namespace landfall::sim
