#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "learner/local_run.h"

namespace landfall::learner {

// One run for each combination of the sweeps' values, each in a folder under `parent` that is named
// after its combination. It fails if any of them could not begin, and writes nothing.
absl::StatusOr<std::vector<LocalRunOptions>> PlanLocalSweep(const LocalRunOptions& common,
                                                            std::span<const std::string> sweeps,
                                                            const std::filesystem::path& parent);

}  // namespace landfall::learner
