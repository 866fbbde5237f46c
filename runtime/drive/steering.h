#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "landfall/runtime.h"

namespace landfall::drive {

// For each of three values, the key that raises it and the key that lowers it.
inline constexpr std::string_view kKeyPairs = "wsadqe";

// Turns keys and a gamepad's events into a command, and into what else the operator wants.
class Steering {
 public:
  enum class Wish : uint8_t { kNone, kFinish, kStop, kSuccess, kFailure, kIntervention };

  // `values` describe the command, and are empty if it is not steered. Its first three are steered:
  // forward, leftward and the yaw rate of a velocity, or x, y and z of a goal.
  Steering(std::vector<LandfallCommandValue> values, std::vector<float> start);

  Wish Press(char key);
  // Buttons and axes have the numbers that Linux gives to those of an Xbox pad.
  static Wish PressButton(int button);
  // An axis that is off centre at the start, as a trigger is, counts only once it has been centred.
  void MoveAxis(int axis, float position, bool is_initial = false);
  // The sticks set a velocity, and move a goal for `period_s`.
  void FollowSticks(double period_s);

  [[nodiscard]] std::span<const float> command() const { return command_; }
  // From -1 to 1, for the first three values.
  [[nodiscard]] const std::array<float, 3>& sticks() const { return sticks_; }

 private:
  void Shift(size_t index, float change);

  std::vector<LandfallCommandValue> values_;
  std::vector<float> command_;
  std::array<float, 3> sticks_{};
  std::bitset<256> ignored_axes_;
};

}  // namespace landfall::drive
