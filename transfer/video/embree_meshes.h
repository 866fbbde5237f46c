#pragma once

#include <mujoco/mujoco.h>

#include <memory>

#include "sim/render/ray_caster.h"

namespace landfall::transfer {

// Indexes the meshes of the model's visible geoms with Embree. The last bits of Embree's distances
// depend on the CPU, so this is for videos, and not for the cameras that a policy trains on.
std::unique_ptr<sim::MeshIndex> IndexMeshes(const mjModel& model);

}  // namespace landfall::transfer
