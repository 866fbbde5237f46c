#pragma once

#include <span>
#include <string>
#include <vector>

#include "landfall/driver.h"

namespace landfall::drive {

// Loads a robot's driver and wraps its functions. Every call is under the watchdog, so use this
// class only on a thread of RunWatched. It catches all exceptions that the driver throws.
class Driver {
 public:
  // `name` is a shared library's path, or a name in ../lib/landfall/drivers. Throws BadInput.
  void Open(const std::string& name, const std::vector<std::string>& options);
  // Lets the driver take control of the robot. Throws BadInput.
  void Prepare();
  // Only the first call after a successful Open does anything.
  void Close();

  // Whether the loaded file is the installed driver `sim`. No other driver can claim to be a
  // simulator, since a simulator may run a policy that has not passed the gate.
  [[nodiscard]] bool is_simulator() const { return is_simulator_; }
  [[nodiscard]] const LandfallRobot& robot() const { return robot_; }
  [[nodiscard]] std::span<const LandfallJoint> joints() const {
    return {robot_.joints, static_cast<size_t>(robot_.joint_count)};
  }

  // Each of these returns whether the driver reported success in time.
  bool Receive();
  bool Read(const char* signal, std::span<float> values, double& age_s);
  bool Write(const LandfallMotorCommand* commands);

  // Describes the driver's first exception or blocked call, or is "" if there has been none.
  [[nodiscard]] const std::string& fault() const { return fault_; }
  // Records that the last call blocked. From then on, Receive and Read fail without calling the
  // driver.
  void NoteBlocked();

 private:
  template <typename Call>
  bool Watch(const char* name, double limit_s, Call call);

  std::string name_;
  const LandfallDriver* calls_ = nullptr;
  LandfallRobot robot_{};
  void* self_ = nullptr;
  bool is_simulator_ = false;
  double limit_s_ = 0;
  const char* last_call_ = "";
  std::string fault_;
  bool has_blocked_ = false;
};

}  // namespace landfall::drive
