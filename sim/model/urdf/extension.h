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
  // Not above 0 if the masses stay as they are.
  double total_mass = 0;
  FromShapes from_shapes = FromShapes::kIfMasslessAndMoving;
};

// Copies <option> and <size> of `extension`, which may be null, into `mjcf`, the top element of an
// MJCF that is still empty. Notes whatever it neither copies nor returns.
absl::StatusOr<CompilerOptions> ReadExtension(const Element* extension,
                                              const std::string& file_name, Element* mjcf,
                                              Repairs& repairs);

}  // namespace landfall::sim::urdf
