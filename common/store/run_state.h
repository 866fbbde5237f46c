// The states of a run, and the one mapping between them and their text. Summaries, queue entries
// and metric labels store and publish that text, so it must not change.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "proto/control.pb.h"
#include "proto/report.pb.h"

namespace landfall::store {

// kSucceeded means that the run has used its whole budget, whatever its policy has learned.
enum class RunState : uint8_t { kQueued, kRunning, kStopped, kSucceeded, kFailed };

inline constexpr std::array kRunStates = {RunState::kQueued, RunState::kRunning, RunState::kStopped,
                                          RunState::kSucceeded, RunState::kFailed};

// Why a queued or running experiment makes no progress.
enum class WaitReason : uint8_t { kWorkers, kTurn, kDiskSpace, kWritableDisk, kMemory, kRetry };

inline constexpr std::array kWaitReasons = {WaitReason::kWorkers,   WaitReason::kTurn,
                                            WaitReason::kDiskSpace, WaitReason::kWritableDisk,
                                            WaitReason::kMemory,    WaitReason::kRetry};

// The text for the fields `state` and `waiting_for`.
const char* NameOf(RunState state);
const char* NameOf(WaitReason reason);

// These return nullopt if the field is empty, or holds text that this release does not know.
std::optional<RunState> StateOf(const proto::Summary& summary);
std::optional<RunState> StateOf(const proto::QueueEntry& entry);
std::optional<WaitReason> WaitReasonOf(const proto::Summary& summary);

}  // namespace landfall::store
