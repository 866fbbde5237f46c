#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::sim {

inline constexpr const char* kTerrainName = "landfall/terrain";
inline constexpr int kMostTerrainCells = 2000;

// The points along a side.
int TerrainPoints(const proto::Terrain& terrain);

// In m, row by row along y, with the middle of the square at the origin. Tiles meet at height 0.
std::vector<float> TerrainHeights(const proto::Terrain& terrain);

// The height of one of the model's height fields at a point of its own frame. Past the edge, it is
// that of the edge.
double FieldHeight(const mjModel& model, ptrdiff_t field, double x, double y);

}  // namespace landfall::sim
