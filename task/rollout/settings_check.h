#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// A unit's result must fit a message, and the learner holds a few batches.
inline constexpr size_t kMaxUnitBytes = size_t{128} << 20;
inline constexpr size_t kMaxBatchBytes = size_t{4} << 30;

// These limits bound the memory that an update needs for its gradients and for its activations.
inline constexpr int64_t kMaxParameters = 4'000'000;
inline constexpr int64_t kMaxBatchActivations = 8'000'000'000;

// Checks the rules that involve several keys: that the batch fits its limits, and that the settings
// agree with one another.
absl::Status CheckTrainingSettings(const task::Task& task, size_t state_bytes);

}  // namespace landfall::rollout
