#pragma once

#include <mujoco/mujoco.h>
#include <optional>

#include "common/base/thread_pool.h"
#include "sim/render/ray_caster.h"
#include "transfer/video/video.h"

namespace landfall::transfer {

// Half of the picture's height, at a distance of 1.
inline constexpr double kHalfView = 0.3;

// A camera view. Positions are in the world frame, in m.
struct Shot {
  sim::Vector3 eye;
  sim::Vector3 centre;
  // A goal, drawn as a translucent ball.
  std::optional<sim::Vector3> marker;
  // Other poses of the same model, drawn as a translucent figure.
  const mjData* ghost = nullptr;
};

// Casts rays at the model's geoms in the poses of `data`, with a sun and its shadows. It needs no
// display, and draws no textures.
void Render(const mjModel& model, const mjData& data, const sim::MeshIndex& meshes,
            const Shot& shot, ThreadPool& pool, Image& image);

}  // namespace landfall::transfer
