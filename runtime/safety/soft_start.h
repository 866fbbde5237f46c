#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// The joints that move an arm, and so not a leg's or a gripper's.
std::vector<size_t> ArmJoints(const policy::ControllerSpec& controller,
                              const policy::SafetySpec& spec);

// The way from where the robot is found to its default pose: a straight line in joint space. A
// robot that stands on its feet then sways a little about each axis, so that a miswired IMU shows
// before it walks. It allocates only when it is made.
class SoftStart {
 public:
  // Both must outlive it.
  SoftStart(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
            float limit_scale);

  void Plan(std::span<const float> positions);
  // Refuses an arm's planned way if it is long, leaves the workspace or dips towards its floor.
  void CheckWay(Finding& stop);

  [[nodiscard]] double duration_s() const { return lead_s_ + sway_s_; }
  [[nodiscard]] float Target(size_t index, double elapsed_s) const;

 private:
  [[nodiscard]] float SpeedOf(size_t index) const;
  [[nodiscard]] float SwayOffset(size_t index, double elapsed_s) const;
  policy::Vector ToolAt(float share);

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  float scale_;
  std::vector<size_t> arm_joints_;
  std::vector<float> start_;
  std::vector<float> scratch_positions_;
  double lead_s_ = 0;
  double sway_s_ = 0;
  float sway_rad_ = 0;
};

}  // namespace landfall::runtime
