#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "transfer/logs/columns.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {

// Reads logs as docs/identification.md describes them. A file with only commands and a file with
// only measurements make one recording if they are adjacent in `paths`. A joint that has no columns
// at all is taken to hold its default pose, with a warning. Angles are unwrapped.
absl::StatusOr<std::vector<Recording>> ReadLogs(std::span<const std::string> paths,
                                                const LogLayout& layout, const task::Task& task,
                                                std::vector<std::string>& warnings);

// Fails if positions or position targets are far outside a joint's range or change implausibly
// fast, which suggests a wrong unit.
absl::Status CheckPlausible(const Recording& recording, const task::Task& task);

}  // namespace landfall::transfer
