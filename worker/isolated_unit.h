#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/isolation.pb.h"

namespace landfall::worker {

// Compiles and runs a unit in a child process, so that a crash returns an error and does not end
// the worker.
absl::StatusOr<proto::UnitResult> RunInChild(const proto::IsolatedUnit& unit,
                                             const std::atomic<bool>& cancel);

// Runs in the child, through AnswerParent. Takes a serialized IsolatedUnit and returns a serialized
// Completion.
std::string AnswerIsolatedUnit(std::string_view request);

}  // namespace landfall::worker
