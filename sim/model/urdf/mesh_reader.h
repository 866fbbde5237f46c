#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/urdf/surface.h"

namespace landfall::sim::urdf {

// A file's triangles, in metres and in the axes that RViz draws them in.
struct Mesh {
  // An OBJ has one for each object or group. A file of another format has one in all.
  std::vector<Surface> parts;
  // Whether the file is a glTF, whose y axis became z.
  bool was_turned = false;
};

// Reads STL, OBJ, COLLADA, glTF, GLB or PLY with Assimp. It opens no other file, except the .bin
// files of a glTF in its folder or below. Bare points become their hull.
//
// The messages fit after "the mesh". ResourceExhausted means that it is past a limit of size.
absl::StatusOr<Mesh> ReadMesh(const std::filesystem::path& path);

}  // namespace landfall::sim::urdf
