#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/task/parameters.h"
#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"

namespace landfall::task {

// A randomizer as the curriculum sees it.
struct StagedRange {
  std::string name;
  // In force until a stage changes it.
  Range first;
  sim::Limits limits;
};

// Each stage's range for every randomizer.
absl::StatusOr<std::vector<proto::Conditions>> ResolveStages(
    const proto::Curriculum& curriculum, std::span<const StagedRange> randomizers);

// The span of one randomizer's ranges over all stages.
Range WidestRange(std::span<const proto::Conditions> stages, int randomizer);

}  // namespace landfall::task
