// What `identify` checks and reports of the objects that a rig tracks.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "proto/identify.pb.h"
#include "transfer/identify/failure.h"

namespace landfall::transfer {

// Refuses a log that lacks an object's pose, or has it in other units or another order.
absl::Status CheckTracks(const ReplayModel& replay_model, const Recording& log);

// Adds the error of each object's position.
void ValidateObjects(const ReplayModel& replay_model, const Evidence& evidence,
                     const Predictions& before, const Predictions& after,
                     proto::Validation& validation);

// A fit fails if an object's error is a large share of how far it moves.
std::optional<Failure> FailureOfObjects(const ReplayModel& replay_model, const Evidence& evidence,
                                        const Predictions& predicted);

}  // namespace landfall::transfer
