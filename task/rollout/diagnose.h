#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Replays the recorded unit, and reports the physics steps that lead up to the environment's first
// divergence.
absl::StatusOr<proto::DivergenceReport> Diagnose(const std::shared_ptr<const task::Task>& task,
                                                 const proto::Divergence& divergence);

}  // namespace landfall::rollout
