#pragma once

#include <mujoco/mujoco.h>

#include <vector>

namespace landfall::sim {

// A compiled scene with closed loops has a keyframe of this name, from which they are assembled.
inline constexpr const char* kAssemblyKey = "landfall/assembly";

// The keyframe that the model's author meant for starting, or -1 if it has none. That is one called
// home, stand, standing, default or ready, with any prefix and in any case, or else the first.
int StartingKeyframe(const mjModel& model);

// That keyframe's positions as the qpos of `scene`, which is `alone` with free joints added or
// removed, and with joints for play. Those keep their own positions. So do all without a keyframe.
std::vector<double> StartingPositions(const mjModel& alone, const mjModel& scene);

}  // namespace landfall::sim
