#pragma once

#include <memory>

#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// The sizes of a task and of its training.
proto::CheckReport Describe(const std::shared_ptr<const task::Task>& task);

}  // namespace landfall::rollout
