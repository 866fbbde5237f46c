#pragma once

#include <optional>
#include <vector>

#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/inertia.h"
#include "sim/model/urdf/mesh_assets.h"
#include "sim/model/urdf/parse.h"
#include "sim/model/urdf/repairs.h"

namespace landfall::sim::urdf {

// By link. The world and a link without mass have none.
using Masses = std::vector<std::optional<PrincipalInertia>>;

// What each link weighs, so that MuJoCo can move all of them. `meshes` is from ResolveMeshes.
Masses MassesOf(const Description& robot, const Files& meshes, const CompilerOptions& options,
                Repairs& repairs);

}  // namespace landfall::sim::urdf
