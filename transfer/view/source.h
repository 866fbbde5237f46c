// What `view` and `play` can show: an experiment, a run, an export or a log.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

enum class SourceKind : uint8_t { kExperiment, kRun, kExport, kLog };

// A folder is a run or an export. A file is a log, unless it is YAML or an export's policy.
SourceKind KindOfSource(const std::filesystem::path& path);

struct Source {
  // An experiment's policy gives zero actions, and explores as an untrained policy does.
  Scenario scenario;
  // Empty for an experiment.
  std::string weights_sha256;
  // The samples that a run's checkpoint was trained on.
  int64_t samples = 0;
};

// Loads `options.run`, which may be anything but a log.
absl::StatusOr<Source> LoadSource(const SubjectOptions& options);

}  // namespace landfall::transfer
