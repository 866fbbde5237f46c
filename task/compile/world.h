#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"
#include "task/compile/task.h"

namespace landfall::task {

// The first step of compiling: sets the task's world, motion clip, starts and episode length from
// its bundle. The world has no term's requests yet.
absl::Status BuildWorld(std::span<const sim::ModelEdit> edits, Task& task);

// A signal without a `type` key is an expression.
std::string TypeOfSignal(const proto::Entry& entry);

}  // namespace landfall::task
