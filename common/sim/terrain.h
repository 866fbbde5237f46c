#pragma once

#include <mujoco/mujoco.h>

#include <vector>

#include "proto/experiment.pb.h"

namespace landfall::sim {

inline constexpr const char* kTerrainName = "landfall/terrain";
inline constexpr int kMostTerrainCells = 2000;

// The points along a side.
int TerrainPoints(const proto::Terrain& terrain);

// In m, row by row along y, with the middle of the square at the origin. Tiles meet at height 0.
std::vector<float> TerrainHeights(const proto::Terrain& terrain);

// The height of the scene's ground, which is 0 unless it is the terrain.
class Ground {
 public:
  // `model` must outlive it. It follows changes to the terrain's height.
  explicit Ground(const mjModel& model);

  [[nodiscard]] bool is_rough() const { return field_ >= 0; }
  [[nodiscard]] double HeightAt(double x, double y) const {
    return is_rough() ? Interpolate(x, y) : 0;
  }

 private:
  [[nodiscard]] double Interpolate(double x, double y) const;

  const mjModel& model_;
  ptrdiff_t field_;
};

}  // namespace landfall::sim
