#pragma once

#include <optional>
#include <vector>

#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/inertia.h"
#include "sim/model/urdf/mesh_assets.h"
#include "sim/model/urdf/parse.h"
#include "sim/model/urdf/repairs.h"

namespace landfall::sim::urdf {

// The mass and inertia of each link. The world and massless links have none.
using Masses = std::vector<std::optional<PrincipalInertia>>;

// Finds each link's mass and inertia, with the repairs that MuJoCo needs to move every link.
// `meshes` is the result of ResolveMeshes.
Masses MassesOf(const Description& robot, const Files& meshes, const CompilerOptions& options,
                Repairs& repairs);

}  // namespace landfall::sim::urdf
