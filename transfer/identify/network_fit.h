#pragma once

#include <span>

#include "transfer/identify/replay.h"

namespace landfall::transfer {

struct FittedNetwork {
  proto::ActuatorNetwork network;
  // Otherwise it was fitted to the torque that the motion needed beyond the model's.
  bool is_of_measured_torque = false;
};

// A correction for each measured joint of a fixed-base twin that has none, given its unknowns'
// `values`. `whole` covers the same time as `evidence`, as it is replayed for validation: a
// correction that is not of measured torque is scaled down, or left out, if that fits it better.
absl::StatusOr<FittedNetwork> FitActuatorNetwork(const Twin& twin, const Evidence& evidence,
                                                 const Evidence& whole,
                                                 std::span<const double> values,
                                                 const Workshop& workshop);

absl::StatusOr<Twin> WithNetwork(const Twin& twin, const proto::ActuatorNetwork& network);

}  // namespace landfall::transfer
