#pragma once

#include <span>

#include "transfer/replay/replay.h"

namespace landfall::transfer {

struct FittedNetwork {
  proto::ActuatorNetwork network;
  // Whether the network was fitted to measured torques. If not, it was fitted to the torque that
  // the motion needed beyond the model's.
  bool is_of_measured_torque = false;
};

// Fits a torque correction for each measured joint, given the `values` of the unknowns. The robot
// must have a fixed base and no network yet. `whole` covers the same time as `evidence`, cut into
// windows as for validation. Without measured torques, a correction is scaled down or left out if
// that fits `whole` better.
absl::StatusOr<FittedNetwork> FitActuatorNetwork(const ReplayModel& replay_model,
                                                 const Evidence& evidence, const Evidence& whole,
                                                 std::span<const double> values,
                                                 const ExecutionOptions& execution);

absl::StatusOr<ReplayModel> WithNetwork(const ReplayModel& replay_model,
                                        const proto::ActuatorNetwork& network);

}  // namespace landfall::transfer
