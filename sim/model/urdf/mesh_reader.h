#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "sim/model/urdf/surface.h"

namespace landfall::sim::urdf {

// A file's triangles, in metres and in the axes that RViz draws them in.
struct Mesh {
  // An OBJ file has one part for each object or group. A file of any other format is a single part.
  std::vector<Surface> parts;
  // The points of a file that has no faces.
  std::vector<Point> cloud;
  // Whether the mesh was rotated from y up to z up, as a glTF is.
  bool was_turned = false;
};

// Reads STL, OBJ, COLLADA, glTF, GLB or PLY with Assimp. It opens no other file, except the .bin
// files of a glTF in its folder or below. A file with points but no faces gives their convex hull,
// unless it `keeps_cloud`.
//
// Error messages continue a sentence that starts with "the mesh". ResourceExhausted means that the
// mesh exceeds a size limit.
absl::StatusOr<Mesh> ReadMesh(const std::filesystem::path& path, bool keeps_cloud = false);

}  // namespace landfall::sim::urdf
