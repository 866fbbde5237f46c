#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "sim/model/urdf/mesh_finder.h"
#include "sim/model/urdf/parse.h"
#include "sim/model/urdf/repairs.h"

namespace landfall::sim::urdf {

// Contents by relative path.
using Files = std::map<std::string, std::string>;

// Reads the meshes of `robot`, and returns them as binary STL files that MuJoCo accepts. Each mesh
// shape becomes one shape for each of its parts, whose `mesh` is a path among those files. A mesh
// that cannot be used is removed. If it was a collision mesh, its link gets `lacks_collision`.
//
// Fails if a collision mesh is missing or exceeds a size limit. Errors begin with `file_name` and
// the line.
absl::StatusOr<Files> ResolveMeshes(const std::string& file_name, MeshFinder& finder,
                                    Description& robot, Repairs& repairs);

}  // namespace landfall::sim::urdf
