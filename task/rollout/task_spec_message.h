// A TaskSpec on its way to another process. The message holds none of the bundle's files.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "proto/isolation.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::rollout {

proto::Inspection ToMessage(const TaskSpec& task_spec);

// The result has the files of `bundle`.
absl::StatusOr<std::shared_ptr<const TaskSpec>> FromMessage(const proto::Inspection& message,
                                                            proto::Bundle bundle = {});

}  // namespace landfall::rollout
