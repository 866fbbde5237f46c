#include "transfer/eval/workspace.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "policy/graph/chain.h"
#include "task/rollout/robot_sensors.h"

namespace landfall::transfer {
namespace {

constexpr double kLeastClearanceM = 0.005;
// The default of the keys safety.workspace_*, which stands for a wall that is not stated.
constexpr float kUnstatedWallM = 1000;
// Room for a tool to overshoot, and to swing wide on its way from one goal to the next.
constexpr float kWallMarginM = 0.3;
constexpr int kStartDraws = 200;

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

// The corners of the tool's goals, and the places where it starts. Empty if it has no goals.
std::vector<policy::Vector> PlacesOfTheTool(const Scenario& scenario,
                                            task::Environment& environment,
                                            const policy::SafetySpec& spec) {
  std::vector<policy::Vector> places;
  size_t first = 0;
  for (const policy::CommandSpec& command : spec.commands) {
    if (command.joint_offset > 0) {
      for (const std::vector<float>* ends : {&spec.command_low, &spec.command_high})
        places.push_back({(*ends)[first], (*ends)[first + 1], (*ends)[first + 2]});
    }
    first += command.size;
  }
  const policy::ControllerSpec& controller = scenario.task->actor.spec;
  if (places.empty() || controller.tool.links.empty()) return {};
  std::vector<std::byte> state(environment.state_bytes());
  std::vector<float> positions(controller.joint_count());
  for (int episode = 0; episode < kStartDraws; ++episode) {
    environment.Reset(state, {.random = Random(episode), .step_limit = 1},
                      scenario.version.conditions());
    if (rollout::ReadSensor(environment, "joint_pos", positions))
      places.push_back(policy::Chain(controller.tool, positions).tool().position);
  }
  return places;
}

}  // namespace

void AddWorkspace(const Scenario& scenario, task::Environment& environment,
                  policy::SafetySpec& spec) {
  const proto::Experiment& experiment = scenario.task->experiment();
  std::ranges::copy(experiment.safety().workspace_low_m(), spec.workspace_low.begin());
  std::ranges::copy(experiment.safety().workspace_high_m(), spec.workspace_high.begin());
  spec.workspace_low[2] = static_cast<float>(WorkspaceFloorM(experiment));
  const std::vector<policy::Vector> places = PlacesOfTheTool(scenario, environment, spec);
  for (size_t axis = 0; axis < 3 && !places.empty(); ++axis) {
    const auto [low, high] =
        std::ranges::minmax(places, {}, [axis](const policy::Vector& at) { return at[axis]; });
    if (spec.workspace_low[axis] == -kUnstatedWallM)
      spec.workspace_low[axis] = low[axis] - kWallMarginM;
    if (spec.workspace_high[axis] == kUnstatedWallM)
      spec.workspace_high[axis] = high[axis] + kWallMarginM;
  }
}

}  // namespace landfall::transfer
