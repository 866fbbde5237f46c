#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "common/config/experiment_file.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Reads an experiment file, applies its overrides, and compiles a task that can be trained. Every
// error is InvalidArgument and names the file and line.
absl::StatusOr<std::shared_ptr<const task::Task>> LoadTask(
    const std::filesystem::path& path, std::span<const std::string> overrides = {});

absl::StatusOr<std::shared_ptr<const task::Task>> LoadTask(const config::ExperimentFile& file);

// Loads a file for a fit, which may try any value in the randomizers' ranges. The timestep is
// shortened as far as the stiffest of those values need for a stable integration.
absl::StatusOr<std::shared_ptr<const task::Task>> LoadRig(config::ExperimentFile file);

// The same checks for a bundle that came over the network. It reads nothing from the disk.
absl::StatusOr<std::shared_ptr<const task::Task>> LoadSubmittedTask(proto::Bundle bundle);

}  // namespace landfall::rollout
