#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::sim {

inline constexpr const char* kTerrainName = "landfall/terrain";
inline constexpr int kMostTerrainCells = 2000;

// The number of grid points along each side of the terrain.
int TerrainPoints(const proto::Terrain& terrain);

// The terrain's heights in m. Each row runs along x, rows follow one another along y, and the
// middle of the square is at the origin. Tiles meet at height 0.
std::vector<float> TerrainHeights(const proto::Terrain& terrain);

// The height of one of the model's height fields at a point in the field's own frame. A point
// beyond the edge gets the height of the edge.
double FieldHeight(const mjModel& model, ptrdiff_t field, double x, double y);

}  // namespace landfall::sim
