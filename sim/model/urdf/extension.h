// The <mujoco> element of a URDF.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "sim/model/urdf/repairs.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {

// The options of MuJoCo's compiler that the conversion applies itself. Left in the MJCF, they would
// also act on the objects of a scene.
struct CompilerOptions {
  // Which links get their mass and inertia from their collision shapes.
  enum class FromShapes : uint8_t { kNone, kIfMasslessAndMoving, kIfNotStated, kAll };

  std::string mesh_folder;
  bool strips_paths = false;
  bool discards_visuals = false;
  bool balances_inertia = false;
  double least_mass = 0;
  double least_inertia = 0;
  // The total that the masses are scaled to, in kg. At 0 or below, they are not scaled.
  double total_mass = 0;
  FromShapes from_shapes = FromShapes::kIfMasslessAndMoving;
};

// Reads the URDF's <mujoco> element `extension`, which may be null. Copies its <option> and <size>
// into `mjcf`, the top element of an MJCF that is still empty, and returns its compiler options.
// Anything else in it is listed in `repairs`.
absl::StatusOr<CompilerOptions> ReadExtension(const Element* extension,
                                              const std::string& file_name, Element* mjcf,
                                              Repairs& repairs);

}  // namespace landfall::sim::urdf
