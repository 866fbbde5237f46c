#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

namespace landfall::sim {

// The name of the keyframe that is added to a scene that may have closed loops. The loops are
// assembled from its positions.
inline constexpr const char* kAssemblyKey = "landfall/assembly";

// The id of the keyframe that the model's author meant as the starting pose, or -1 if there is
// none. It is the keyframe named home, stand, standing, default or ready, in any letter case and
// with any prefix, or else the first keyframe.
int StartingKeyframe(const mjModel& model);

// The starting keyframe of `alone`, converted to a qpos of `scene`. `scene` is the same model with
// free joints added or removed, and with play joints added. Free joints and play joints keep their
// qpos0, as all joints do if there is no starting keyframe.
std::vector<double> StartingPositions(const mjModel& alone, const mjModel& scene);

// Writes keyframe `key` of `alone` into a qpos of `scene`. It includes the free joints of the
// bodies that have one in both models.
void ApplyKeyframe(const mjModel& alone, int key, const mjModel& scene, std::span<double> qpos);

}  // namespace landfall::sim
