#pragma once

#include <span>

#include "transfer/identify/replay.h"

namespace landfall::transfer {

struct FittedNetwork {
  proto::ActuatorNetwork network;
  // Otherwise it was fitted to the torque that the motion needed beyond the model's.
  bool is_of_measured_torque = false;
};

// A correction for each measured joint of a fixed-base replay_model that has none, given its
// unknowns' `values`. `whole` covers the same time as `evidence`, as it is replayed for validation:
// a correction that is not of measured torque is scaled down, or left out, if that fits it better.
absl::StatusOr<FittedNetwork> FitActuatorNetwork(const ReplayModel& replay_model,
                                                 const Evidence& evidence, const Evidence& whole,
                                                 std::span<const double> values,
                                                 const ExecutionOptions& execution);

absl::StatusOr<ReplayModel> WithNetwork(const ReplayModel& replay_model,
                                        const proto::ActuatorNetwork& network);

}  // namespace landfall::transfer
