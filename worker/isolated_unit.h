#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/isolation.pb.h"

namespace landfall::worker {

// Compiles and runs a unit in a child process, so that a crash is an error and not the worker's
// end.
absl::StatusOr<proto::UnitResult> RunInChild(const proto::IsolatedUnit& unit,
                                             const std::atomic<bool>& cancel);

// The child's side, for AnswerParent.
std::string AnswerIsolatedUnit(std::string_view question);

}  // namespace landfall::worker
