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
// An input that stays within its limit with the goal this far away needs no limit.
constexpr double kFarM = 1000;

// For each value of the commands, how much farther than at a start the robot may be from it. It is
// 0 for a value that is not part of a goal's position.
std::vector<double> DetourOf(const task::Task& task, const policy::SafetySpec& spec) {
  std::vector<double> shift(task.command_size());
  size_t first = 0;
  for (int i = 0; i < std::ssize(task.commands); ++i) {
    const policy::CommandSpec& command = spec.commands[i];
    // When a goal is drawn again in the world's frame, the robot may be at any earlier goal.
    const bool starts_anywhere =
        IsDrawnAgain(task.experiment().commands(i)) && command.longest_step_m == 0;
    for (size_t value = first;
         command.kind == policy::CommandSpec::Kind::kGoal && value < first + 3; ++value) {
      const float reach = std::max(-spec.command_low[value], spec.command_high[value]);
      shift[value] = kDetourM + (starts_anywhere ? reach : 0);
    }
    first += command.size;
  }
  return shift;
}

float LengthOf(std::span<const float> values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
}

}  // namespace

bool IsDrawnAgain(const proto::Entry& command) {
  return task::FindValue(command.value(), "when") != nullptr ||
         task::FindValue(command.value(), "interval_s") != nullptr;
}

std::vector<policy::GoalInput> GoalInputsOf(const Scenario& scenario,
                                            const policy::SafetySpec& spec,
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
  const std::vector<double> shift = DetourOf(task, spec);
  const auto moved_inputs = [&](int episode, std::vector<double> commands, double factor) {
    for (size_t i = 0; i < commands.size(); ++i) commands[i] += factor * shift[i];
    return first_inputs(episode, commands);
  };
  const auto commands = [&] {
    return std::vector(environment.Commands(state).begin(), environment.Commands(state).end());
  };
  const std::vector<double> first_goals = commands();
  const std::vector<float> moved = moved_inputs(0, first_goals, 1);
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
      for (auto& [input, longest] : found)
        longest = std::max(longest, kDetourFactor * LengthOf(part(inputs, input)));
    }
  }
  if (found.empty()) return found;
  // A signal such as exp(-distance) grows as the robot nears its goal, and must not stop it there.
  const std::vector<float> ahead = moved_inputs(0, first_goals, kFarM / kDetourM);
  const std::vector<float> behind = moved_inputs(0, first_goals, -kFarM / kDetourM);
  std::erase_if(found, [&](const policy::GoalInput& goal) {
    return std::max(LengthOf(part(ahead, goal.input)), LengthOf(part(behind, goal.input))) <=
           goal.longest;
  });
  return found;
}

}  // namespace landfall::transfer
