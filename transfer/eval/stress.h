#pragma once

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

// Runs the episodes of `usual` again with both ends of every range moved out by a tenth of its
// width, and then sweeps each end alone with `sweep_episodes` at each point, unless that is 0.
absl::StatusOr<proto::Stress> Stress(const Scenario& scenario, const Episodes& usual,
                                     int sweep_episodes, bool in_bullet, Trials& trials);

}  // namespace landfall::transfer
