#include "sim/model/terrain.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/packed.h"
#include "common/base/random.h"
#include "common/base/text.h"

namespace landfall::sim {
namespace {

Random RandomForCell(Random random, double column, double row) {
  return random.Fork(static_cast<int64_t>(column)).Fork(static_cast<int64_t>(row));
}

// Random heights from -0.5 to 0.5 on a unit grid, interpolated bilinearly.
double ValueNoise(Random random, double x, double y) {
  const double column = std::floor(x);
  const double row = std::floor(y);
  const auto along = [&](double at_row) {
    return std::lerp(RandomForCell(random, column, at_row).Uniform(),
                     RandomForCell(random, column + 1, at_row).Uniform(), x - column);
  };
  return std::lerp(along(row), along(row + 1), y - row) - 0.5;
}

double Height(const proto::Terrain& terrain, double x, double y) {
  const Random random(terrain.seed());
  const double tile = terrain.tile_m();
  const double column = std::round(x / tile);
  const double row = std::round(y / tile);
  // The distance from the tile's nearest edge.
  const double inside = tile / 2 - std::max(std::abs(x - column * tile), std::abs(y - row * tile));
  Random of_tile = RandomForCell(random.Fork(0), column, row);
  const uint64_t kind = of_tile.Below(3);
  const double sign = of_tile.Below(2) == 0 ? 1 : -1;
  if (kind == 0)
    return sign * std::min(inside, 0.4 * tile) *
           std::tan(terrain.slope_deg() * std::numbers::pi / 180);
  if (kind == 1)
    return sign * terrain.step_m() *
           std::floor(std::clamp(inside, 0.0, 0.49 * tile) / terrain.tread_m());
  const double width = terrain.bump_width_m();
  return terrain.bump_m() * std::min(1.0, inside / width) *
         ValueNoise(random.Fork(1), x / width, y / width);
}

}  // namespace

int TerrainPoints(const proto::Terrain& terrain) {
  return 1 + std::max(1, static_cast<int>(std::lround(terrain.size_m() / terrain.cell_m())));
}

HeightGrid TiledTerrain(const proto::Terrain& terrain) {
  const int points = TerrainPoints(terrain);
  const auto place = [&](int index) {
    return terrain.size_m() * (static_cast<double>(index) / (points - 1) - 0.5);
  };
  std::vector<float> heights;
  heights.reserve(static_cast<size_t>(points) * points);
  for (int row = 0; row < points; ++row) {
    for (int column = 0; column < points; ++column)
      heights.push_back(static_cast<float>(Height(terrain, place(column), place(row))));
  }
  return {points, points, terrain.size_m(), terrain.size_m(), std::move(heights)};
}

std::string EncodeGrid(const HeightGrid& grid) {
  return absl::StrCat(kGridTitle, "1; ", grid.rows, " ", grid.columns, " ",
                      NumberText(grid.width_m), " ", NumberText(grid.depth_m), "\n",
                      Packed(grid.heights));
}

absl::StatusOr<HeightGrid> DecodeGrid(std::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, kGridTitle))
    return absl::InvalidArgumentError("does not hold the terrain that landfall-scan writes");
  if (!absl::ConsumePrefix(&bytes, "1; "))
    return absl::InvalidArgumentError("is a terrain of a newer format; upgrade Landfall");
  const size_t end = bytes.find('\n');
  std::istringstream title(std::string(bytes.substr(0, end)));
  HeightGrid grid{.heights = Unpacked<float>(bytes.substr(end + 1))};
  title >> grid.rows >> grid.columns >> grid.width_m >> grid.depth_m;
  const auto is_length = [](double value) { return std::abs(value) < 1e6; };
  if (!title || std::min(grid.rows, grid.columns) < 2 ||
      std::max(grid.rows, grid.columns) > kMostTerrainCells + 1 ||
      std::ssize(grid.heights) != ptrdiff_t{grid.rows} * grid.columns ||
      std::min(grid.width_m, grid.depth_m) <= 0 || !is_length(grid.width_m + grid.depth_m) ||
      !std::ranges::all_of(grid.heights, is_length))
    return absl::InvalidArgumentError("is damaged");
  return grid;
}

double FieldHeight(const mjModel& model, ptrdiff_t field, double x, double y) {
  const mjtNum* size = &model.hfield_size[4 * field];
  const int columns = model.hfield_ncol[field];
  const auto split = [](double share, int points) {
    const double place = std::clamp((share + 1) / 2, 0.0, 1.0) * (points - 1);
    const int cell = std::min(static_cast<int>(place), points - 2);
    return std::pair(cell, place - cell);
  };
  const auto [column, across] = split(x / size[0], columns);
  const auto [row, up] = split(y / size[1], model.hfield_nrow[field]);
  const float* near = &model.hfield_data[model.hfield_adr[field] + row * columns + column];
  const float* far = near + columns;
  // MuJoCo cuts each cell into two triangles, along the diagonal on which x and y rise together.
  const double share = across > up
                           ? near[0] + across * (near[1] - near[0]) + up * (far[1] - near[1])
                           : near[0] + up * (far[0] - near[0]) + across * (far[1] - far[0]);
  return size[2] * share;
}

}  // namespace landfall::sim
