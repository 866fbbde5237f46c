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
  // `folder` is the URDF's, and absolute. `options` and `repairs` must outlive this.
  MeshFinder(const std::filesystem::path& folder, const Description& robot,
             const CompilerOptions& options, Repairs& repairs);

  // NotFound has a message that fits after "the mesh", and says where the file should be.
  absl::StatusOr<std::filesystem::path> Find(const std::string& address);

 private:
  absl::StatusOr<std::filesystem::path> FindInPackage(const std::string& package,
                                                      const std::string& inside);
  absl::StatusOr<std::filesystem::path> FindByPath(const std::filesystem::path& path);

  std::filesystem::path folder_;
  const CompilerOptions& options_;
  Repairs& repairs_;
  Packages packages_;
  // All that the URDF's meshes name.
  std::set<std::string> package_names_;
};

}  // namespace landfall::sim::urdf
