#include "common/store/run_state.h"

#include <cstddef>
#include <string_view>

namespace landfall::store {
namespace {

template <typename Enum, size_t Count>
std::optional<Enum> FindByName(const std::array<Enum, Count>& values, std::string_view name) {
  for (const Enum value : values) {
    if (name == NameOf(value)) return value;
  }
  return std::nullopt;
}

}  // namespace

const char* NameOf(RunState state) {
  switch (state) {
    case RunState::kQueued:
      return "queued";
    case RunState::kRunning:
      return "running";
    case RunState::kStopped:
      return "stopped";
    case RunState::kSucceeded:
      return "succeeded";
    case RunState::kFailed:
      return "failed";
  }
  return "";
}

const char* NameOf(WaitReason reason) {
  switch (reason) {
    case WaitReason::kWorkers:
      return "workers";
    case WaitReason::kTurn:
      return "its turn";
    case WaitReason::kDiskSpace:
      return "disk space";
    case WaitReason::kWritableDisk:
      return "a writable disk";
    case WaitReason::kMemory:
      return "memory";
    case WaitReason::kRetry:
      return "another try";
  }
  return "";
}

std::optional<RunState> StateOf(const proto::Summary& summary) {
  return FindByName(kRunStates, summary.state());
}

std::optional<RunState> StateOf(const proto::QueueEntry& entry) {
  return FindByName(kRunStates, entry.state());
}

std::optional<WaitReason> WaitReasonOf(const proto::Summary& summary) {
  return FindByName(kWaitReasons, summary.waiting_for());
}

}  // namespace landfall::store
