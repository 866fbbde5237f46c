#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "proto/checkpoint.pb.h"
#include "proto/report.pb.h"
#include "task/compile/task.h"

namespace landfall::rollout {

// Runs the unit again, and follows the environment to where it first diverges.
absl::StatusOr<proto::DivergenceReport> Diagnose(const std::shared_ptr<const task::Task>& task,
                                                 const proto::Divergence& divergence);

}  // namespace landfall::rollout
