#pragma once

#include <functional>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "learner/fleet/dispatcher.h"
#include "learner/service/call_limit.h"
#include "learner/service/inspect.h"
#include "proto/control.pb.h"

namespace landfall::learner {

inline constexpr int kMostEvaluations = 16;

// Runs users' evaluations on the fleet, each as a job of one round. Thread-safe.
class Evaluations {
 public:
  // `dispatcher` must outlive this object.
  Evaluations(Dispatcher& dispatcher, const CompileLimits& compile_limits)
      : dispatcher_(dispatcher), compile_limits_(compile_limits) {}

  // Implements the Evaluate call of control.proto. It ends early once `send` returns false.
  absl::Status Run(const proto::EvaluateRequest& request,
                   const std::function<bool(const proto::EvaluateReply&)>& send)
      ABSL_LOCKS_EXCLUDED(compiling_);

 private:
  absl::StatusOr<int64_t> Open(const proto::EvaluateRequest& request)
      ABSL_LOCKS_EXCLUDED(compiling_);

  Dispatcher& dispatcher_;
  const CompileLimits compile_limits_;
  CallLimit running_{kMostEvaluations, "evaluations"};
  // Held while a model compiles, so that evaluations have one child process at a time.
  absl::Mutex compiling_;
};

}  // namespace landfall::learner
