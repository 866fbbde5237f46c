// Runs work that may crash, hang or eat memory in a fresh copy of this program, from bytes to
// bytes.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace landfall {

struct IsolationLimits {
  // 0 for none.
  size_t memory_bytes = 0;
  absl::Duration time = absl::InfiniteDuration();
};

// Returns the child's answer. The error is Aborted if the child crashed, DeadlineExceeded if it ran
// out of time, Cancelled once `cancel` is set, and Unavailable if the machine could not run it.
absl::StatusOr<std::string> RunIsolated(std::string_view question, const IsolationLimits& limits,
                                        const std::atomic<bool>& cancel);

// A program that calls RunIsolated begins its main() with
//   if (IsIsolatedChild(argc, argv)) return AnswerParent(function);
bool IsIsolatedChild(int argc, char** argv);
int AnswerParent(std::string (*answer)(std::string_view question));

}  // namespace landfall
