#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::sim::urdf {

struct Conversion {
  // Contents by relative path: the MJCF file `model`, and its meshes.
  std::map<std::string, std::string> files;
  std::string model;
  // One line for each kind of thing that was changed, left out, or read differently from MuJoCo's
  // own URDF reader.
  std::vector<std::string> repairs;
};

// Whether the file is a URDF. Also true for a xacro file, so that Convert can refuse it with
// advice.
bool IsUrdf(const std::filesystem::path& path, std::string_view text);

// Converts a URDF to MJCF. `text` is the contents of the file at the absolute `path`. Each link
// becomes a body of the same name, and the root is fixed to the world.
absl::StatusOr<Conversion> Convert(const std::filesystem::path& path, std::string_view text);

}  // namespace landfall::sim::urdf
