#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"

namespace landfall::init {

// Writes a first experiment for a model to `out`, under the rule in common/base/output_file.h.
// `task` is "walk" or "reach".
absl::StatusOr<proto::InitReport> WriteExperiment(const std::filesystem::path& model,
                                                  const std::string& task,
                                                  const std::filesystem::path& out);

}  // namespace landfall::init
