#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "sim/model/urdf/extension.h"
#include "sim/model/urdf/packages.h"
#include "sim/model/urdf/parse.h"
#include "sim/model/urdf/repairs.h"

namespace landfall::sim::urdf {

// Turns the addresses of one URDF's meshes into files, and notes each file that is not where ROS
// or MuJoCo would look. Not thread-safe.
class MeshFinder {
 public:
  // `folder` is the absolute path of the URDF's folder. `options` and `repairs` must outlive this
  // object.
  MeshFinder(const std::filesystem::path& folder, const Description& robot,
             const CompilerOptions& options, Repairs& repairs);

  // Returns the file, or a NotFound error that says where it should be. The message continues a
  // sentence that starts with "the mesh".
  absl::StatusOr<std::filesystem::path> Find(const std::string& address);

 private:
  absl::StatusOr<std::filesystem::path> FindInPackage(const std::string& package,
                                                      const std::string& inside);
  absl::StatusOr<std::filesystem::path> FindByPath(const std::filesystem::path& path);

  std::filesystem::path folder_;
  const CompilerOptions& options_;
  Repairs& repairs_;
  Packages packages_;
  // Every package that the URDF's mesh addresses name.
  std::set<std::string> package_names_;
};

}  // namespace landfall::sim::urdf
