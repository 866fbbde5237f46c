#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/base/isolate.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// The memory and time allowed for compiling a bundle. A limit that is not set grows with the
// bundle's size, so that every model of an allowed size can compile.
struct CompileLimits {
  [[nodiscard]] IsolationLimits For(const proto::Bundle& bundle) const;

  std::optional<int> memory_mib;
  std::optional<int> time_s;
};

// Validates and compiles a submitted bundle in a child process, where it can do the learner no
// harm. Returns InvalidArgument if the bundle is invalid, crashes the child or exceeds a limit.
absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Inspect(proto::Bundle bundle,
                                                                 const CompileLimits& limits,
                                                                 const std::atomic<bool>& cancel);

// The child process's half of Inspect, to pass to AnswerParent.
std::string AnswerInspection(std::string_view question);

}  // namespace landfall::learner
