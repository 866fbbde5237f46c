#pragma once

#include "proto/transfer.pb.h"
#include "transfer/eval/trials.h"

namespace landfall::transfer {

// The stress test. It reruns the episodes of `usual` with both ends of every range moved outwards
// by a tenth of the range's width. Unless `sweep_episodes` is 0, it then sweeps each end on its
// own, with that many episodes at each point.
absl::StatusOr<proto::Stress> Stress(const Scenario& scenario, const Episodes& usual,
                                     int sweep_episodes, sim::EngineKind engine, Trials& trials);

}  // namespace landfall::transfer
