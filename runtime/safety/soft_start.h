#pragma once

#include <span>
#include <vector>

#include "policy/file/deployment.h"
#include "policy/graph/chain.h"
#include "runtime/safety/finding.h"

namespace landfall::runtime {

// The indices of the joints that move an arm. The joints of legs and grippers are not among them.
std::vector<size_t> ArmJoints(const policy::ControllerSpec& controller,
                              const policy::SafetySpec& spec);

// Moves the robot from its measured pose to its default pose, along a straight line in joint space.
// A robot that stands on its feet then sways a little about each axis, so that a miswired IMU shows
// before it walks. It allocates only in its constructor.
class SoftStart {
 public:
  // `controller` and `spec` must outlive this object.
  SoftStart(const policy::ControllerSpec& controller, const policy::SafetySpec& spec,
            float limit_scale);

  void Plan(std::span<const float> positions);
  // Raises `stop` if an arm's planned path is too long, leads into a contact, leaves the workspace
  // or dips towards the workspace's floor, or if a robot without a soft start would leap to its
  // default pose.
  void CheckPath(Finding& stop);

  [[nodiscard]] double duration_s() const { return move_s_ + sway_s_; }
  [[nodiscard]] float Target(size_t index, double elapsed_s) const;
  // The policy's target, except that a held joint is led to it from its start at the soft start's
  // speed. That matters where the policy takes over at once.
  [[nodiscard]] float Eased(size_t index, float target, double elapsed_s) const;

 private:
  void CheckLeap(Finding& stop) const;
  void CheckTurns(Finding& stop) const;
  void CheckContacts(Finding& stop);
  [[nodiscard]] float SpeedOf(size_t index) const;
  [[nodiscard]] float SwayOffset(size_t index, double elapsed_s) const;
  policy::Chain ArmAt(float share);

  const policy::ControllerSpec& controller_;
  const policy::SafetySpec& spec_;
  float scale_;
  std::vector<size_t> arm_joints_;
  std::vector<float> start_;
  std::vector<float> scratch_positions_;
  double move_s_ = 0;
  double sway_s_ = 0;
  float sway_rad_ = 0;
};

}  // namespace landfall::runtime
