#include "policy/file/export_migration.h"

#include <algorithm>
#include <sstream>

namespace landfall::policy {
namespace {

// Format 1 stored the range of 500 draws, with a quarter of it or 0.05 more to each side.
void RemoveSlack(bool is_goal, float& low, float& high) {
  const float slack = std::max(0.05F, (high - low) / 6);
  // The draws fall a little short of a goal's true range.
  const float kept = is_goal ? 0.005F + 0.1F * slack : 0;
  const float middle = (low + high) / 2;
  low = std::min(middle, low + slack - kept);
  high = std::max(middle, high - slack + kept);
  if (is_goal) return;
  low = std::min(low, 0.0F);
  high = std::max(high, 0.0F);
}

}  // namespace

void MigrateFromVersion1(const ControllerSpec& controller, SafetySpec& safety) {
  // Only robots that balance had no soft start by default.
  safety.balances = safety.floats && safety.soft_start_s == 0;
  const auto input = std::ranges::find(controller.inputs, "command", &InputSpec::name);
  if (input == controller.inputs.end()) {
    safety.command_low.clear();
    safety.command_high.clear();
    return;
  }
  const size_t values = std::min(safety.command_low.size(), safety.command_high.size());
  // The input's frame has one of three fixed descriptions for each term.
  std::istringstream terms(input->frame);
  size_t first = 0;
  for (std::string term; first + 3 <= values && std::getline(terms, term, ';');) {
    const bool is_goal = term.find("vx m/s") == std::string::npos;
    const bool is_pose = term.find("w x y z") != std::string::npos;
    for (size_t i = first; i < first + 3; ++i)
      RemoveSlack(is_goal, safety.command_low[i], safety.command_high[i]);
    // The offset was not stored, so it is taken to be the default of `tool_pose`.
    safety.commands.push_back({is_goal ? CommandSpec::Kind::kGoal : CommandSpec::Kind::kVelocity,
                               is_pose ? 7 : 3, is_pose ? 0.8F : 0});
    if (const float lowest = safety.command_low[first + 2]; is_pose && lowest > 0)
      safety.workspace_low[2] = std::max(safety.workspace_low[2], lowest / 2);
    first += safety.commands.back().size;
  }
}

}  // namespace landfall::policy
