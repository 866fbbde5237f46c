#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "landfall/driver.h"

namespace landfall::drive {

// A robot, connected through its driver for as long as this lives.
class Driver {
 public:
  // `name` is a shared library's path, or a name in ../lib/landfall/drivers. Throws BadInput.
  Driver(const std::string& name, const std::vector<std::string>& options);

  [[nodiscard]] const LandfallRobot& robot() const { return robot_; }
  [[nodiscard]] std::span<const LandfallJoint> joints() const {
    return {robot_.joints, static_cast<size_t>(robot_.joint_count)};
  }

  // Each returns whether it worked.
  bool Receive() { return calls_->receive(self_.get()) == 0; }
  bool Read(const char* signal, std::span<float> values, double& age_s) {
    return calls_->read(self_.get(), signal, values.data(), static_cast<int>(values.size()),
                        &age_s) == 0;
  }
  bool Write(const LandfallMotorCommand* commands) {
    return calls_->write(self_.get(), commands) == 0;
  }

 private:
  const LandfallDriver* calls_ = nullptr;
  LandfallRobot robot_{};
  std::unique_ptr<void, void (*)(void*)> self_{nullptr, nullptr};
};

}  // namespace landfall::drive
