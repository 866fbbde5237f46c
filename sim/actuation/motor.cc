#include "sim/actuation/motor.h"

#include <algorithm>
#include <cmath>

namespace landfall::sim {

Motors::Motors(Used used, size_t joints, double timestep_s, StateLayout& layout)
    : timestep_s_(timestep_s),
      heat_(layout.Add<double>(used[kHeatFade] ? joints : 0)),
      lagging_(layout.Add<double>(used[kLag] ? joints : 0)) {
  for (size_t i = 0; i < values_.size(); ++i)
    values_[i] = layout.AddDrawn<double>(used[i] ? joints : 0);
}

// Each loop runs over no joints if its parameter is not used.
void Motors::Drive(State state, std::span<const double> limits, std::span<const double> velocities,
                   std::span<double> torques) const {
  const std::span<const double> band = Values(kDeadBand, state);
  for (size_t i = 0; i < band.size(); ++i) torques[i] -= std::clamp(torques[i], -band[i], band[i]);

  const std::span<const double> stall = Values(kStallTorque, state);
  for (size_t i = 0; i < stall.size(); ++i) {
    if (stall[i] == 0) continue;
    // Beyond the no-load speed the motor brakes, but the driver still limits its current.
    const double back_emf = Values(kTorquePerSpeed, state)[i] * velocities[i];
    torques[i] = std::clamp(std::clamp(torques[i], -stall[i] - back_emf, stall[i] - back_emf),
                            -limits[i], limits[i]);
  }

  const std::span<double> heat = heat_(state);
  for (size_t i = 0; i < heat.size(); ++i) {
    const double load = limits[i] > 0 ? torques[i] / limits[i] : 0;
    heat[i] += std::min(1.0, Values(kHeatRate, state)[i] * timestep_s_) * (load * load - heat[i]);
    torques[i] *= 1 - Values(kHeatFade, state)[i] * heat[i];
  }

  const std::span<const double> weakness = Values(kWeakness, state);
  for (size_t i = 0; i < weakness.size(); ++i) torques[i] *= 1 - weakness[i];

  const std::span<double> lagging = lagging_(state);
  for (size_t i = 0; i < lagging.size(); ++i) {
    torques[i] = lagging[i] = std::lerp(torques[i], lagging[i], Values(kLag, state)[i]);
  }
}

}  // namespace landfall::sim
