#include "runtime/drive/takeover.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "runtime/drive/steering.h"
#include "runtime/drive/stick.h"

namespace landfall::drive {
namespace {

// A stick at its end gives this action, of which 1 is the policy's usual full step. A key gives
// half of it, for longer than the pause between a held key's repeats.
constexpr LandfallCommandValue kStickActions = {1, -0.5, 0.5};
constexpr double kPulseS = 0.15;

constexpr int kLeftBumper = 4;
constexpr int kRightBumper = 5;

}  // namespace

Takeover::Takeover(const std::vector<std::string>& actions) : action_(actions.size()) {
  tool_actions_ = actions.size() > 3 && actions[3] == "tool.turn_x" ? 6 : 3;
}

void Takeover::SetActive(bool is_active) {
  is_active_ = is_active;
  pulses_s_ = {};
  for (size_t i = tool_actions_; i < action_.size(); ++i) action_[i] = NAN;
}

void Takeover::ToggleGripper() {
  for (size_t i = tool_actions_; i < action_.size(); ++i) action_[i] = action_[i] < 0 ? 1 : -1;
}

bool Takeover::Press(char key) {
  key = static_cast<char>(std::tolower(static_cast<unsigned char>(key)));
  if (key == 't') {
    SetActive(!is_active_);
    return true;
  }
  const size_t place = kKeyPairs.find(key);
  if (!is_active_ || (key != 'g' && place == std::string_view::npos)) return false;
  if (key == 'g') {
    ToggleGripper();
  } else {
    pulses_s_[place / 2] = place % 2 == 0 ? kPulseS : -kPulseS;
  }
  return true;
}

bool Takeover::SetButton(int button, bool is_down) {
  if (button == kLeftBumper) SetActive(is_down);
  if (button == kRightBumper && is_down && is_active_) ToggleGripper();
  return button == kLeftBumper || button == kRightBumper;
}

std::span<const float> Takeover::Action(const std::array<float, 3>& sticks, double period_s) {
  if (!is_active_) return {};
  for (size_t i = 0; i < sticks.size(); ++i) {
    double& pulse_s = pulses_s_[i];
    action_[i] = StickToCommand(pulse_s == 0  ? sticks[i]
                                : pulse_s > 0 ? 0.5F
                                              : -0.5F,
                                kStickActions);
    pulse_s = std::copysign(std::max(0.0, std::abs(pulse_s) - period_s), pulse_s);
  }
  return action_;
}

}  // namespace landfall::drive
