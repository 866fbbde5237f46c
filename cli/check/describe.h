#pragma once

#include <memory>

#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// A report of the task's joints and sizes: observations, environments, batches and memory.
proto::CheckReport Describe(const std::shared_ptr<const task::Task>& task);

}  // namespace landfall::rollout
