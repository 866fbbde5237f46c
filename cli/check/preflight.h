#pragma once

#include <memory>

#include "absl/time/time.h"
#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Tries the task out for at most `time_limit`, and adds what that shows to `report`: findings, the
// sizes of the rewards and the speed.
void RunPreflight(const std::shared_ptr<const task::Task>& task, absl::Duration time_limit,
                  proto::CheckReport& report);

}  // namespace landfall::rollout
