#pragma once

#include <mujoco/mujoco.h>

#include <vector>

namespace landfall::sim::lanes {

// The highest point of each block of cells in a height field, as a share of the field's height. It
// lets a shape that is well above the terrain be dismissed with four lookups.
struct HeightBounds {
  // Level number k has square blocks of 2^(k + 1) cells on a side, stored row by row.
  struct Level {
    int columns;
    std::vector<float> tops;
  };

  HeightBounds(const mjModel& model, int field);

  // The last level has a single block.
  std::vector<Level> levels;
};

}  // namespace landfall::sim::lanes
