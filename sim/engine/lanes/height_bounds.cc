#include "sim/engine/lanes/height_bounds.h"

#include <algorithm>
#include <cstddef>
#include <limits>

namespace landfall::sim::lanes {

HeightBounds::HeightBounds(const mjModel& model, int field) {
  int rows = model.hfield_nrow[field];
  int columns = model.hfield_ncol[field];
  const float* finer = &model.hfield_data[model.hfield_adr[field]];
  do {
    // Two cells have three points, while two blocks of the level below are just two values.
    const int span = levels.empty() ? 3 : 2;
    const int block_rows = (rows + 1) / 2;
    Level level{.columns = (columns + 1) / 2};
    level.tops.assign(static_cast<size_t>(block_rows) * level.columns,
                      std::numeric_limits<float>::lowest());
    for (int block = 0; block < std::ssize(level.tops); ++block) {
      const int first_row = 2 * (block / level.columns);
      const int first_column = 2 * (block % level.columns);
      for (int row = first_row; row < std::min(rows, first_row + span); ++row) {
        for (int column = first_column; column < std::min(columns, first_column + span); ++column)
          level.tops[block] = std::max(level.tops[block], finer[row * columns + column]);
      }
    }
    rows = block_rows;
    columns = level.columns;
    finer = levels.emplace_back(std::move(level)).tops.data();
  } while (rows > 1 || columns > 1);
}

}  // namespace landfall::sim::lanes
