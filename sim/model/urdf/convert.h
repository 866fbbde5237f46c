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
  // Everything that was changed or left out, or that MuJoCo's own reader takes otherwise, a line
  // for each kind.
  std::vector<std::string> repairs;
};

// True for xacro too, which Convert refuses with advice.
bool IsUrdf(const std::filesystem::path& path, std::string_view text);

// `text` is that of the file at `path`, which is absolute. Each link becomes a body of its name,
// and the root is fixed to the world.
absl::StatusOr<Conversion> Convert(const std::filesystem::path& path, std::string_view text);

}  // namespace landfall::sim::urdf
