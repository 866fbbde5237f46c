#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace landfall::sim::urdf {

// The name in the folder's package.xml, if it has one.
std::optional<std::string> PackageName(const std::filesystem::path& folder);

// Finds the folders of ROS packages for one URDF. It reads the environment when it is made, and
// each folder of a workspace at most once. Not thread-safe.
class Packages {
 public:
  // `folder` is the absolute path of the URDF's folder.
  explicit Packages(const std::filesystem::path& folder);

  // Finds the file at the relative path `inside`, in the first copy of the package that has it. The
  // copies are tried in this order: one that contains the URDF, those in ROS_PACKAGE_PATH and
  // AMENT_PREFIX_PATH, and those near the URDF.
  std::optional<std::filesystem::path> Find(const std::string& package,
                                            const std::filesystem::path& inside);

  // The folder of the first copy of the package.
  std::optional<std::filesystem::path> Folder(const std::string& package) {
    return Find(package, "");
  }

  // Finds the file in a folder that contains the URDF and may be the package under another name.
  // Such a folder has no package.xml, and is not named like another robot's description.
  [[nodiscard]] std::optional<std::filesystem::path> FindInRenamed(
      const std::string& package, const std::filesystem::path& inside) const;

 private:
  // A folder with packages in or under it.
  struct Root {
    std::filesystem::path folder;
    // How many levels are searched for a package.xml. A folder of the package's name is always
    // tried.
    int depth = 0;
    std::optional<std::multimap<std::string, std::filesystem::path>> packages;
  };

  // The URDF's folder, and then those above it.
  std::vector<std::filesystem::path> above_;
  std::vector<Root> roots_;
};

}  // namespace landfall::sim::urdf
