#include "runtime/drive/steering.h"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "runtime/drive/stick.h"

namespace landfall::drive {
namespace {

constexpr float kVelocityStep = 0.1;
constexpr float kGoalStepM = 0.01;
constexpr float kGoalSpeed = 0.1;
constexpr float kCentred = 0.1;

enum Axis : uint8_t { kLeftX = 0, kLeftY = 1, kRightX = 3, kRightY = 4 };
enum Button : uint8_t { kA = 0, kB = 1, kX = 2, kY = 3, kStart = 7 };

}  // namespace

Steering::Steering(std::vector<LandfallCommandValue> values, std::vector<float> start)
    : values_(std::move(values)), command_(std::move(start)) {
  command_.resize(values_.size());
}

// A value that starts outside its range may come back, but never jumps.
void Steering::Shift(size_t index, float change) {
  float& value = command_[index];
  value = std::clamp(value + change, std::min(value, values_[index].lower_limit),
                     std::max(value, values_[index].upper_limit));
}

Steering::Wish Steering::Press(char key) {
  if (key == '1') return Wish::kSuccess;
  if (key == '2') return Wish::kFailure;
  if (key == '3') return Wish::kIntervention;
  for (size_t i = 0; key == ' ' && i < values_.size(); ++i) {
    if (values_[i].is_velocity != 0) command_[i] = 0;
  }
  const size_t place =
      kKeyPairs.find(static_cast<char>(std::tolower(static_cast<unsigned char>(key))));
  if (const size_t index = place / 2; index < values_.size()) {
    const float step = values_[index].is_velocity != 0 ? kVelocityStep : kGoalStepM;
    Shift(index, place % 2 == 0 ? step : -step);
  }
  return Wish::kNone;
}

Steering::Wish Steering::PressButton(int button) {
  switch (button) {
    case kA:
      return Wish::kSuccess;
    case kB:
      return Wish::kStop;
    case kX:
      return Wish::kFailure;
    case kY:
      return Wish::kIntervention;
    case kStart:
      return Wish::kFinish;
    default:
      return Wish::kNone;
  }
}

// An axis is positive to the right and downwards.
void Steering::MoveAxis(int axis, float position, bool is_initial) {
  ignored_axes_[axis] = (is_initial || ignored_axes_[axis]) && std::abs(position) > kCentred;
  if (ignored_axes_[axis]) return;
  if (axis == kLeftY) sticks_[0] = -position;
  if (axis == kLeftX) sticks_[1] = -position;
  if (axis == (!values_.empty() && values_[0].is_velocity != 0 ? kRightX : kRightY))
    sticks_[2] = -position;
}

void Steering::FollowSticks(double period_s) {
  constexpr LandfallCommandValue kSpeeds = {1, -kGoalSpeed, kGoalSpeed};
  for (size_t i = 0; i < std::min(sticks_.size(), values_.size()); ++i) {
    if (values_[i].is_velocity != 0) {
      command_[i] = StickToCommand(sticks_[i], values_[i]);
    } else {
      Shift(i, StickToCommand(sticks_[i], kSpeeds) * static_cast<float>(period_s));
    }
  }
}

}  // namespace landfall::drive
