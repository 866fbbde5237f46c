#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Lists how the task's nominal model differs from the robot's file as MuJoCo alone compiles it.
// Repairs to a URDF happen before this comparison, and are listed in the bundle instead.
absl::StatusOr<std::vector<proto::ModelChange>> ModelChanges(const task::Task& task);

}  // namespace landfall::rollout
