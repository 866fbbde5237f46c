#include "transfer/eval/goal_inputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "policy/controller/features.h"

namespace landfall::transfer {
namespace {

constexpr int kStarts = 500;
// A robot may move away from its goal, to pass an obstacle or because it was pushed. So the limit
// covers goals that are this much farther along each axis, and then a further share.
constexpr double kDetourM = 0.3;
constexpr float kDetourFactor = 1.3;

// For each value of the commands: kDetourM if it is part of a goal's position, and otherwise 0.
std::vector<double> DetourOf(const task::Task& task) {
  std::vector<double> shift(task.command_size());
  auto values = shift.begin();
  for (int i = 0; i < std::ssize(task.commands); ++i) {
    const task::CommandKind kind = task::KindOf(task.experiment().commands(i));
    if (kind == task::CommandKind::kPoint || kind == task::CommandKind::kToolPose)
      std::fill_n(values, 3, kDetourM);
    values += task.commands[i].term.size;
  }
  return shift;
}

}  // namespace

std::vector<policy::GoalInput> GoalInputsOf(const Scenario& scenario,
                                            task::Environment& environment) {
  const task::Task& task = *scenario.task;
  const policy::ControllerSpec& controller = task.actor.spec;
  std::vector<std::byte> state(environment.state_bytes());
  const auto first_inputs = [&](int episode, std::span<const double> commands) {
    environment.HoldCommands(commands);
    environment.Reset(state, {.random = Random(episode), .step_limit = 1},
                      scenario.version.conditions());
    environment.HoldCommands({});
    return std::vector(environment.inputs().begin(), environment.inputs().end());
  };
  const auto part = [&controller](const std::vector<float>& inputs, int input) {
    return std::span(inputs).subspan(policy::InputStart(controller, input),
                                     controller.inputs[input].size);
  };

  const std::vector<float> drawn = first_inputs(0, {});
  const std::vector<double> shift = DetourOf(task);
  const auto moved_inputs = [&](int episode, std::vector<double> commands, double sign) {
    for (size_t i = 0; i < commands.size(); ++i) commands[i] += sign * shift[i];
    return first_inputs(episode, commands);
  };
  const auto commands = [&] {
    return std::vector(environment.Commands(state).begin(), environment.Commands(state).end());
  };
  const std::vector<float> moved = moved_inputs(0, commands(), 1);
  std::vector<policy::GoalInput> found;
  for (int i = 0; i < std::ssize(controller.inputs); ++i) {
    if (controller.inputs[i].name != "command" &&
        !std::ranges::equal(part(drawn, i), part(moved, i)))
      found.push_back({i, 0});
  }
  for (int episode = 0; !found.empty() && episode < kStarts; ++episode) {
    first_inputs(episode, {});
    const std::vector<double> goals = commands();
    for (const double sign : {-1, 1}) {
      const std::vector<float> inputs = moved_inputs(episode, goals, sign);
      for (auto& [input, longest] : found) {
        const std::span<const float> values = part(inputs, input);
        const float squared =
            std::inner_product(values.begin(), values.end(), values.begin(), 0.0F);
        longest = std::max(longest, kDetourFactor * std::sqrt(squared));
      }
    }
  }
  return found;
}

}  // namespace landfall::transfer
