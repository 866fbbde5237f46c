// Environments share a mesh, but may each have it at another size. A mesh geom's size is its
// geom_rbound over the nominal one, and its vertices are scaled to that before they are used.
#pragma once

#include <mujoco/mujoco.h>

namespace landfall::sim {

// A mesh geom with a smaller geom_rbound, in m, is not part of the episode.
inline constexpr float kLeastMeshRadius = 1e-6;
// Small enough to stay under that when it is scaled.
inline constexpr double kAbsentMeshRadius = 1e-9;

// Writes the mesh's nominal vertices times `scale` to their place in `vertices`.
void ScaleVertices(const mjModel& nominal, int mesh, double scale, float* vertices);

// Makes a mesh geom of `model` follow its geom_rbound. No other geom may have the mesh.
void FollowRadius(const mjModel& nominal, int geom, mjModel& model);

}  // namespace landfall::sim
