#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace landfall::sim::urdf {

struct MeshFile {
  // ".stl" or ".obj".
  std::string extension;
  std::string contents;
};

// Finds the mesh that a URDF names, or an STL or OBJ of the same name beside it, in a form that
// MuJoCo reads. NotFound if there is no file, and Unimplemented if it cannot be used; both messages
// fit after "the mesh".
absl::StatusOr<MeshFile> LoadMesh(const std::string& address, const std::filesystem::path& urdf);

}  // namespace landfall::sim::urdf
