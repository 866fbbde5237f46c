#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

inline constexpr const char* kTerrainName = "landfall/terrain";
inline constexpr int kMostTerrainCells = 2000;
inline constexpr std::string_view kGridTitle = "# landfall terrain; format ";

// Heights in m. Each row runs along x, rows follow one another along y, and the middle of the grid
// is at the origin.
struct HeightGrid {
  int rows = 0;
  int columns = 0;
  double width_m = 0;
  double depth_m = 0;
  std::vector<float> heights;
};

// The number of grid points along each side of a terrain of tiles.
int TerrainPoints(const proto::Terrain& terrain);

// A terrain of tiles, which meet at height 0.
HeightGrid TiledTerrain(const proto::Terrain& terrain);

// A measured terrain as a bundle carries it: a title line with the grid's sizes, and then the
// heights as packed floats. An error's message continues a sentence that starts with the file.
std::string EncodeGrid(const HeightGrid& grid);
absl::StatusOr<HeightGrid> DecodeGrid(std::string_view bytes);

// The height of one of the model's height fields at a point in the field's own frame. A point
// beyond the edge gets the height of the edge.
double FieldHeight(const mjModel& model, ptrdiff_t field, double x, double y);

}  // namespace landfall::sim
