// The experiments that are installed with the programs, in ../share/landfall/configs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::config {

// Sorted, and without ".yaml".
std::vector<std::string> ShippedExperiments();

// The file that `name` means in `folder`. One that has no extension and is not there means a
// shipped file, such as "go2_walk" or "robots/go2/go2".
absl::StatusOr<std::filesystem::path> FindExperiment(const std::filesystem::path& folder,
                                                     const std::string& name);

}  // namespace landfall::config
