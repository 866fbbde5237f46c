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

// What compiling a bundle may take. A limit that is not set grows with the bundle's size, so that
// every model within the limits of size fits.
struct CompileLimits {
  [[nodiscard]] IsolationLimits For(const proto::Bundle& bundle) const;

  std::optional<int> memory_mib;
  std::optional<int> time_s;
};

// Validates and compiles a submitted bundle in a child process, where it can do the learner no
// harm. What is wrong with the bundle, a crash or a limit included, is InvalidArgument.
absl::StatusOr<std::shared_ptr<const rollout::TaskSpec>> Inspect(proto::Bundle bundle,
                                                                 const CompileLimits& limits,
                                                                 const std::atomic<bool>& cancel);

// The child's side, for AnswerParent.
std::string AnswerInspection(std::string_view question);

}  // namespace landfall::learner
