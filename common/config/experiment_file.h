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
  // The merged YAML, which records the file and line of each value for Locate.
  Tree tree;
  // Whether the file describes a rig, and has no task of its own.
  bool is_rig = false;
};

// A rig has no task: it is a robot that is moved along trajectories. A file that has the key `rig`
// is read as a rig with either kind.
enum class FileKind : uint8_t { kExperiment, kRig };

// Reads `path` over the files that it `extends`, applies `overrides` ("rollout.envs=512") in order,
// and validates the result. Errors name the file and line.
absl::StatusOr<ExperimentFile> ReadExperimentFile(const std::filesystem::path& path,
                                                  std::span<const std::string> overrides = {},
                                                  FileKind kind = FileKind::kExperiment);

// Reads `overlay` on top of `path`, as a file that `extends` both of them would be read.
absl::StatusOr<ExperimentFile> ReadWithOverlay(const std::filesystem::path& path,
                                               const std::filesystem::path& overlay);

// Checks an experiment that arrived as a message against the rules and limits for a file, and fills
// in its defaults.
absl::StatusOr<proto::Experiment> Revalidate(const proto::Experiment& experiment);

// Returns what ReadExperimentFile would if `text` were written to `path`, except that the
// experiment is not named after the file.
absl::StatusOr<ExperimentFile> ParseExperiment(const std::string& text,
                                               const std::filesystem::path& path);

}  // namespace landfall::config
