#include "sim/model/actuator_network.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::sim {
namespace {

size_t HistorySize(const ActuatorNetworkSpec& spec) {
  return 2 * ((TorqueCorrection::kTaps - 1) * spec.tap + 1);
}

}  // namespace

absl::StatusOr<ActuatorNetworkSpec> ResolveActuatorNetwork(const proto::ActuatorNetwork& wanted,
                                                           const NameSet& joints,
                                                           double timestep_s) {
  const config::KeyPath path{"robot", "actuator_network", "weights"};
  if (!wanted.weights().has_mapping())
    return path.Error("must be a mapping from joint names to lists of weights");
  ActuatorNetworkSpec spec{
      std::max(1, static_cast<int>(std::lround(wanted.tap_ms() / 1000 / timestep_s)))};
  for (const proto::Entry& entry : wanted.weights().mapping().entries()) {
    const config::KeyPath key = path / entry.name();
    const auto found = std::ranges::find(joints.names(), entry.name());
    if (found == joints.names().end())
      return key.Error("is not a driven joint; " + Suggest(entry.name(), joints.names()));
    const auto& items = entry.value().list().items();
    if (items.size() != TorqueCorrection::kWeights)
      return key.Error(absl::StrCat("must be a list of ", TorqueCorrection::kWeights,
                                    " numbers, and has ", items.size()));
    TorqueCorrection& correction =
        spec.corrections.emplace_back(static_cast<int>(found - joints.names().begin()));
    for (int i = 0; i < items.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(correction.weights[i], ReadNumber(items[i], key / i, {-1e9, 1e9}));
    }
  }
  return spec;
}

ActuatorNetwork::ActuatorNetwork(const ActuatorNetworkSpec& spec, StateLayout& layout)
    : spec_(spec), history_(layout.Add<float>(spec.corrections.size() * HistorySize(spec))) {}

void ActuatorNetwork::Correct(State state, std::span<const double> velocities,
                              std::span<double> torques) const {
  const size_t size = HistorySize(spec_);
  for (size_t i = 0; i < spec_.corrections.size(); ++i) {
    const auto& [joint, weights] = spec_.corrections[i];
    const std::span<float> history = history_(state).subspan(i * size, size);
    std::shift_right(history.begin(), history.end(), 2);
    history[0] = static_cast<float>(torques[joint]);
    history[1] = static_cast<float>(velocities[joint]);
    std::array<double, TorqueCorrection::kInputs> inputs{};
    for (size_t k = 0; k < inputs.size(); ++k) inputs[k] = history[k / 2 * 2 * spec_.tap + k % 2];
    torques[joint] += TorqueCorrection::Of(weights.data(), inputs);
  }
}

}  // namespace landfall::sim
