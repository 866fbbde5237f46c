#pragma once

#include <memory>

#include "common/task/task.h"
#include "proto/checkpoint.pb.h"
#include "transfer/evaluate.h"

namespace landfall::transfer {

struct Setting {
  std::shared_ptr<const task::Task> task;
  proto::Conditions conditions;
};

// What an evaluation runs in: the stage asked for, the other tracks' last stages, the ranges that
// the run widened to, the changes for evaluation, and over all of those the user's overrides.
absl::StatusOr<Setting> SettingFor(const EvaluationOptions& options,
                                   const proto::Checkpoint& checkpoint);

}  // namespace landfall::transfer
