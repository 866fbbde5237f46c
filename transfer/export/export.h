#pragma once

#include <filesystem>

#include "proto/transfer.pb.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// Writes a checkpoint's policy into `folder`, which must be new, empty or an earlier export.
absl::StatusOr<proto::ExportReport> Export(const SubjectOptions& options,
                                           const std::filesystem::path& folder);

// The folder within an export that holds the experiment and its model, for the simulated robot.
inline constexpr const char* kSimulationFolder = "simulation";

}  // namespace landfall::transfer
