// The experiments that are installed with the programs, in ../share/landfall/configs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::config {

// For a library, whose program is someone else's. Call it before any other function of this file.
void SetShippedFolder(const std::filesystem::path& folder);

// The names of the shipped experiments, sorted and without ".yaml".
std::vector<std::string> ShippedExperiments();

// Resolves `name` relative to `folder`. A name that has no extension and is not a file there refers
// to a shipped file, such as "go2_walk" or "robots/go2/go2".
absl::StatusOr<std::filesystem::path> FindExperiment(const std::filesystem::path& folder,
                                                     const std::string& name);

}  // namespace landfall::config
