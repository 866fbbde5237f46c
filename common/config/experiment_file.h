#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "common/config/tree.h"
#include "proto/experiment.pb.h"

namespace landfall::config {

inline constexpr int kMaxExtendedFiles = 32;

struct ExperimentFile {
  proto::Experiment experiment;
  // Where each value was written, for Locate.
  Tree tree;
};

// Reads `path` over the files that it `extends`, applies `overrides` ("rollout.envs=512") in order,
// and validates the result. Errors name the file and line.
absl::StatusOr<ExperimentFile> ReadExperimentFile(const std::filesystem::path& path,
                                                  std::span<const std::string> overrides = {});

// Holds a message that did not come from a file to the rules and limits of one, and fills in its
// defaults.
absl::StatusOr<proto::Experiment> Revalidate(const proto::Experiment& experiment);

}  // namespace landfall::config
