#include "transfer/eval/safety_limits.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "task/environment/environment.h"
#include "transfer/eval/arm_shapes.h"
#include "transfer/eval/goal_inputs.h"
#include "transfer/eval/posture.h"

namespace landfall::transfer {
namespace {

using policy::CommandSpec;
using policy::SafetySpec;

// A goal's range is estimated from this many draws, and then widened by a share of its width.
constexpr int kGoalDraws = 2000;
constexpr double kGoalSlackShare = 0.05;
// Keeps a goal in range if it is typed with few digits, or drawn at the very end of the range.
constexpr double kGoalSlackM = 0.002;
constexpr double kQuaternionSlack = 0.02;
constexpr double kLeastClearanceM = 0.005;

double SoftStartS(const proto::Experiment& experiment) {
  if (experiment.safety().has_soft_start_s()) return experiment.safety().soft_start_s();
  return experiment.robot().balances() ? 0 : 2;
}

// The lowest height that the tool may reach: the higher of the workspace's floor and the ground
// clearance.
double WorkspaceFloorM(const proto::Experiment& experiment) {
  const proto::Safety& safety = experiment.safety();
  double clearance = kLeastClearanceM;
  for (const proto::Entry& command : experiment.commands()) {
    if (task::KindOf(command) != task::CommandKind::kToolPose) continue;
    const double lowest = task::FindValue(command.value(), "min_height_m")->number();
    // An arm that is meant to reach below its mount has no table there.
    clearance =
        lowest > 0 ? std::max(clearance, lowest / 2) : -std::numeric_limits<double>::infinity();
  }
  if (experiment.scene().ground() == "none" && clearance <= kLeastClearanceM)
    clearance = -std::numeric_limits<double>::infinity();
  return std::max(safety.workspace_low_m(2),
                  safety.has_ground_clearance_m() ? safety.ground_clearance_m() : clearance);
}

// The range of a command's parameter in the scenario's conditions.
task::Range RangeOf(const Scenario& scenario, const proto::Entry& command, const char* parameter) {
  const config::KeyPath path{"commands", command.name(), parameter};
  const auto& keys = scenario.task->curriculum_spec.keys();
  if (const auto key = std::ranges::find(keys, path.ToString()); key != keys.end()) {
    const proto::Range& staged =
        scenario.version.conditions().ranges(static_cast<int>(key - keys.begin()));
    return {staged.low(), staged.high()};
  }
  return task::ReadRange(*task::FindValue(command.value(), parameter), path, {-1e9, 1e9}).value();
}

// A goal that is drawn again around a frame can be wherever the policy has taken that frame.
bool FollowsAFrame(const proto::Entry& command) {
  const proto::Value* around = task::FindValue(command.value(), "around");
  return IsDrawnAgain(command) && around != nullptr && around->text() != "world";
}

// Two goals in a row can lie on opposite sides of the frame, and the frame moves in between.
float LongestStepM(const Scenario& scenario, const proto::Entry& command) {
  const auto most = [&](const char* parameter) {
    const auto [low, high] = RangeOf(scenario, command, parameter);
    return std::max(std::abs(low), std::abs(high));
  };
  const double radius_m = std::hypot(most("x_m"), most("y_m"), most("z_m")) + most("distance_m");
  return static_cast<float>(kGoalSlackM + 3 * radius_m);
}

CommandSpec::Kind GuardFor(task::CommandKind kind) {
  if (kind == task::CommandKind::kVelocity) return CommandSpec::Kind::kVelocity;
  if (kind == task::CommandKind::kOrientation) return CommandSpec::Kind::kOrientation;
  return kind == task::CommandKind::kHeading ? CommandSpec::Kind::kHeading
                                             : CommandSpec::Kind::kGoal;
}

void AddCommands(const Scenario& scenario, task::Environment& environment, SafetySpec& spec) {
  const auto add = [&spec](double low, double high) {
    spec.command_low.push_back(static_cast<float>(low));
    spec.command_high.push_back(static_cast<float>(high));
  };
  std::vector<task::Range> drawn;
  for (int term = 0; term < std::ssize(scenario.task->commands); ++term) {
    const proto::Entry& command = scenario.task->experiment().commands(term);
    const task::CommandKind kind = task::KindOf(command);
    CommandSpec& added =
        spec.commands.emplace_back(GuardFor(kind), scenario.task->commands[term].term.size);
    if (added.kind == CommandSpec::Kind::kVelocity) {
      // Zero is always allowed, since that is how a robot is asked to stop.
      for (const char* parameter : {"vx_m_s", "vy_m_s", "yaw_rate_rad_s"}) {
        const auto [low, high] = RangeOf(scenario, command, parameter);
        add(std::min(low, 0.0), std::max(high, 0.0));
      }
      continue;
    }
    if (added.kind == CommandSpec::Kind::kHeading) {
      const auto [low, high] = RangeOf(scenario, command, "angle_rad");
      add(low, high);
      continue;
    }
    const bool is_orientation = added.kind == CommandSpec::Kind::kOrientation;
    if (FollowsAFrame(command) && is_orientation) {
      for (int value = 0; value < added.size; ++value)
        add(-1 - kQuaternionSlack, 1 + kQuaternionSlack);
      continue;
    }
    if (FollowsAFrame(command)) added.longest_step_m = LongestStepM(scenario, command);
    if (drawn.empty()) drawn = DrawnCommandRanges(scenario, kGoalDraws, environment);
    if (is_orientation) {
      for (int value = 0; value < added.size; ++value) {
        const auto [low, high] = drawn[spec.command_low.size()];
        const double slack = kQuaternionSlack + 2 * kGoalSlackShare * (high - low);
        add(low - slack, high + slack);
      }
      continue;
    }
    const bool is_tool_pose = kind == task::CommandKind::kToolPose;
    for (int axis = 0; axis < 3; ++axis) {
      const auto [low, high] = drawn[spec.command_low.size()];
      // A tool's farthest goals are rare, so it gets more slack. `joint_offset` bounds them
      // exactly.
      const double slack = kGoalSlackM + (is_tool_pose ? 4 : 1) * kGoalSlackShare * (high - low);
      add(low - slack, high + slack);
    }
    if (!is_tool_pose) continue;
    const double lowest = task::FindValue(command.value(), "min_height_m")->number();
    spec.command_low.back() =
        std::max(spec.command_low.back(), static_cast<float>(lowest - kGoalSlackM));
    added.joint_offset =
        static_cast<float>(std::max(1e-3, RangeOf(scenario, command, "offset_rad").low));
    for (int value = 3; value < added.size; ++value) add(-1, 1);
  }
}

struct Limit {
  std::string name;
  double value;
  // Whether a larger value is a looser limit.
  bool is_ceiling;
};

std::vector<Limit> LimitsOf(const SafetySpec& spec) {
  const double tilt_deg = spec.max_tilt_rad * 180 / std::numbers::pi;
  std::vector<Limit> limits = {{"safety.soft_start_s", spec.soft_start_s, false},
                               {"safety.late_periods, in ms", 1000 * spec.step_timeout_s, true},
                               {"safety.signal_timeout_ms", 1000 * spec.signal_timeout_s, true},
                               {"safety.max_tilt_deg", tilt_deg > 0 ? tilt_deg : 180, true},
                               {"safety.damping_scale", spec.damping_scale, false},
                               {"safety.max_start_offset_rad", spec.max_start_offset, true}};
  for (size_t axis = 0; axis < 3; ++axis) {
    limits.push_back(
        {absl::StrCat("safety.workspace_low_m[", axis, "]"), spec.workspace_low[axis], false});
    limits.push_back(
        {absl::StrCat("safety.workspace_high_m[", axis, "]"), spec.workspace_high[axis], true});
  }
  for (size_t i = 0; i < spec.command_low.size(); ++i) {
    limits.push_back({absl::StrCat("command_low[", i, "]"), spec.command_low[i], false});
    limits.push_back({absl::StrCat("command_high[", i, "]"), spec.command_high[i], true});
  }
  for (size_t i = 0; i < spec.commands.size(); ++i) {
    limits.push_back(
        {absl::StrCat("offset_rad of command ", i), spec.commands[i].joint_offset, true});
    if (const float step_m = spec.commands[i].longest_step_m; step_m > 0)
      limits.push_back({absl::StrCat("longest step of command ", i), step_m, true});
  }
  for (const auto& [input, longest] : spec.goal_inputs)
    limits.push_back({absl::StrCat("length of input ", input), longest, true});
  return limits;
}

}  // namespace

std::vector<task::Range> DrawnCommandRanges(const Scenario& scenario, int episodes,
                                            task::Environment& environment) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<std::byte> state(environment.state_bytes());
  std::vector<task::Range> ranges(scenario.task->command_size(), {kInfinity, -kInfinity});
  for (int episode = 0; episode < episodes; ++episode) {
    environment.Reset(state, {.random = Random(episode), .step_limit = 1},
                      scenario.version.conditions());
    for (size_t i = 0; i < ranges.size(); ++i) {
      const double value = environment.Commands(state)[i];
      ranges[i] = {std::min(ranges[i].low, value), std::max(ranges[i].high, value)};
    }
  }
  return ranges;
}

absl::StatusOr<SafetySpec> SafetyLimitsOf(const Scenario& scenario) {
  const task::Task& task = *scenario.task;
  const proto::Safety& safety = task.experiment().safety();
  const bool floats = task.world.robot.floats();
  SafetySpec spec{
      .soft_start_s = static_cast<float>(SoftStartS(task.experiment())),
      .step_timeout_s = static_cast<float>(safety.late_periods() * task.world.period_s()),
      .signal_timeout_s = static_cast<float>(safety.signal_timeout_ms() / 1000),
      .max_tilt_rad = floats && safety.max_tilt_deg() < 180
                          ? static_cast<float>(safety.max_tilt_deg() * std::numbers::pi / 180)
                          : 0,
      .floats = floats,
      .damping_scale = static_cast<float>(safety.damping_scale()),
      .max_start_offset = static_cast<float>(safety.max_start_offset_rad())};
  std::ranges::copy(safety.workspace_low_m(), spec.workspace_low.begin());
  std::ranges::copy(safety.workspace_high_m(), spec.workspace_high.begin());
  spec.workspace_low[2] = static_cast<float>(WorkspaceFloorM(task.experiment()));
  try {
    task::Environment environment(scenario.task);
    AddCommands(scenario, environment, spec);
    spec.goal_inputs = GoalInputsOf(scenario, spec, environment);
    if (floats) AddPosture(task, spec);
    if (!floats && !task.world.robot.chain.links.empty())
      spec.arm_shapes = ArmShapesOf(task.world, SurroundingsToAvoid(scenario, environment).guarded);
  } catch (const sim::MujocoError& error) {
    return absl::InternalError(absl::StrCat("an episode cannot start: ", error.what()));
  }
  return spec;
}

NamedLimits NameLimits(const SafetySpec& spec) {
  NamedLimits named;
  for (const Limit& limit : LimitsOf(spec)) named[limit.name] = limit.value;
  return named;
}

std::vector<std::string> LoosenedLimits(const NamedLimits& before, const SafetySpec& spec) {
  // Goals are drawn with the physics engine, whose rounding differs between CPUs.
  constexpr double kRounding = 1e-4;
  std::vector<std::string> loosened;
  for (const auto& [name, value, is_ceiling] : LimitsOf(spec)) {
    const auto earlier = before.find(name);
    if (earlier != before.end() && (is_ceiling ? 1 : -1) * (value - earlier->second) > kRounding)
      loosened.push_back(absl::StrFormat("%s: %.4g, not %.4g", name, value, earlier->second));
  }
  return loosened;
}

}  // namespace landfall::transfer
