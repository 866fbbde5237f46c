#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

namespace landfall::drive {

// Turns keys and a gamepad's sticks into the actions of an operator who moves an arm's tool in
// place of the policy. The tool does not turn meanwhile, and the gripper stays the policy's until
// the operator opens or closes it.
class Takeover {
 public:
  // `actions` are the names of the policy's actions, of which the tool's come first.
  explicit Takeover(const std::vector<std::string>& actions);

  // Each returns whether the key or the button is one of its own. T takes over and gives back, and
  // a gamepad's left bumper takes over while it is held.
  bool Press(char key);
  bool SetButton(int button, bool is_down);

  // The action for the next `period_s`, or none if the policy has the robot. `sticks` are forward,
  // leftward and upward, from -1 to 1.
  std::span<const float> Action(const std::array<float, 3>& sticks, double period_s);

  void GiveBack() { is_active_ = false; }
  [[nodiscard]] bool is_active() const { return is_active_; }

 private:
  void SetActive(bool is_active);
  void ToggleGripper();

  std::vector<float> action_;
  size_t tool_actions_ = 0;
  bool is_active_ = false;
  // For each axis, how long the last key still moves it, with the sign of its direction.
  std::array<double, 3> pulses_s_{};
};

}  // namespace landfall::drive
