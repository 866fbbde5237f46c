#include <linux/joystick.h>

#include <array>
#include <cmath>

#include "absl/log/check.h"
#include "common/base/packed.h"
#include "runtime/drive/operator.h"
#include "runtime/drive/stick.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fixtures.h"

namespace landfall::fuzz {
namespace {

constexpr double kOperatorPeriodS = 0.02;

// This policy moves a tool and a gripper, and its command is a position.
const LandfallRuntime* ArmRuntime() {
  static const LandfallRuntime* const runtime = [] {
    LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
    options.dry_run = 1;
    std::array<char, 500> error{};
    const LandfallRuntime* opened =
        landfall_open("tests/data/releases/0.1/exports/arm", &options, error.data(), error.size());
    CHECK(opened != nullptr) << error.data();
    return opened;
  }();
  return runtime;
}

void CheckSteering(std::span<const float> command, std::span<const LandfallCommandValue> values,
                   std::span<const float> correction) {
  for (size_t i = 0; i < values.size(); ++i)
    CHECK(command[i] >= values[i].lower_limit && command[i] <= values[i].upper_limit) << command[i];
  // NaN leaves the gripper to the policy.
  for (size_t i = 0; i < correction.size(); ++i)
    CHECK(std::abs(correction[i]) <= 1 || (i >= 3 && std::isnan(correction[i]))) << correction[i];
}

Words GamepadSeeds() {
  return {std::string(Packed(std::vector<js_event>{{0, -32767, JS_EVENT_AXIS | JS_EVENT_INIT, 4},
                                                   {1, 20000, JS_EVENT_AXIS, 1},
                                                   {2, 1, JS_EVENT_BUTTON, 4},
                                                   {3, 1, JS_EVENT_BUTTON, 5},
                                                   {4, 1, JS_EVENT_BUTTON, 0}}))};
}

// The events come from a file, whose end is like a gamepad that has been unplugged.
bool AcceptsGamepad(std::string_view input) {
  static const TempFolder folder;
  const std::vector<LandfallCommandValue> values = drive::CommandValuesOf(ArmRuntime());
  drive::Options options;
  options.steer = options.correct = folder.Write("gamepad", input);
  for (const LandfallCommandValue& value : values) options.command.push_back(value.lower_limit);
  // Progress that has finished prints nothing.
  drive::Progress progress;
  progress.Finish();
  drive::Operator person(options, ArmRuntime(), progress);
  while (!person.is_lost()) {
    person.Poll(kOperatorPeriodS, /*is_running=*/true);
    CheckSteering(person.command(), values, person.correction());
  }
  CHECK(person.correction().empty()) << "a lost gamepad keeps the robot";
  return person.wants_stop() || person.wants_finish() || *person.mark() != 0;
}

Words KeysSeeds() { return {"wwaQ tdgGet1"}; }

// The Operator reads keys only from its own terminal, so these go to its parts.
bool AcceptsKeys(std::string_view input) {
  const std::vector<LandfallCommandValue> values = {{1, -1, 1}, {1, -0.5, 0.5}, {0, 0, 0.05}};
  drive::Steering steering(values, {});
  drive::Takeover takeover({"tool.x", "tool.y", "tool.z", "finger"});
  bool has_wish = false;
  for (const char key : input) {
    if (!takeover.Press(key) && steering.Press(key) != drive::Steering::Wish::kNone)
      has_wish = true;
    CheckSteering(steering.command(), values, takeover.Action(steering.sticks(), kOperatorPeriodS));
  }
  return has_wish;
}

}  // namespace

std::vector<Target> OperatorTargets() {
  return {{"gamepad", GamepadSeeds, AcceptsGamepad}, {"keys", KeysSeeds, AcceptsKeys}};
}

}  // namespace landfall::fuzz
