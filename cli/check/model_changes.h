#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Every way in which the task's nominal model differs from what MuJoCo makes of the robot's file.
// A URDF's repairs come before that, and are in the bundle.
absl::StatusOr<std::vector<proto::ModelChange>> ModelChanges(const task::Task& task);

}  // namespace landfall::rollout
