// Runs work that may crash, hang or exhaust memory in a child process, which is a fresh copy of
// this program. The request and the reply are both strings of bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace landfall {

struct IsolationLimits {
  // The limit on the child's heap, or 0 for no limit.
  size_t memory_bytes = 0;
  absl::Duration time = absl::InfiniteDuration();
};

// Returns the child's reply. The error is Aborted if the child crashed, DeadlineExceeded if it ran
// out of time, Cancelled once `cancel` is set, and Unavailable if the machine could not run it.
absl::StatusOr<std::string> RunIsolated(std::string_view request, const IsolationLimits& limits,
                                        const std::atomic<bool>& cancel);

// A program that calls RunIsolated begins its main() with
//   if (IsIsolatedChild(argc, argv)) return AnswerParent(function);
bool IsIsolatedChild(int argc, char** argv);
int AnswerParent(std::string (*answer)(std::string_view request));

}  // namespace landfall
