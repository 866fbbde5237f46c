#pragma once

#include <mujoco/mujoco.h>

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/lanes/table.h"
#include "sim/model/geom_pairs.h"
#include "sim/model/handles.h"

namespace landfall::sim::lanes {

// MuJoCo's own collision functions, for one lane and one pair at a time. Use one per thread.
class NarrowPhase {
 public:
  struct Pose {
    std::array<float, 3> centre;
    // The geom's x, y and z axes in turn.
    std::array<std::array<float, 3>, 3> axes;
  };

  // `model` and `layout` must outlive it.
  NarrowPhase(const mjModel& model, const TableLayout& layout, bool sizes_vary);

  // The contacts of the pair's geoms at `poses`, with their sizes from `column`. They are valid
  // until the next call. Returns nothing if MuJoCo fails.
  std::optional<std::span<const mjPreContact>> Collide(const GeomPair& pair,
                                                       const std::array<Pose, 2>& poses,
                                                       Column column);

 private:
  void ScaleMeshOf(ptrdiff_t geom);

  const mjModel& nominal_;
  // A shallow copy, which shares all of the model's arrays but the four below.
  mjModel model_;
  std::vector<double> geom_size_;
  std::vector<double> geom_rbound_;
  std::vector<double> hfield_size_;
  // Empty unless sizes vary. `mesh_scales_` has the size of each mesh in it.
  std::vector<float> mesh_vert_;
  std::vector<double> mesh_scales_;
  int size_row_;
  int rbound_row_;
  int hfield_row_;
  DataPtr data_;
  std::array<mjPreContact, mjMAXCONPAIR> contacts_{};
};

}  // namespace landfall::sim::lanes
