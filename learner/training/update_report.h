#pragma once

#include <optional>

#include "learner/ppo/ppo.h"
#include "learner/training/episode_averages.h"
#include "proto/report.pb.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// What one update did, for the curves and the metrics.
struct UpdateReport {
  // As of after the update.
  proto::Summary summary;
  ppo::UpdateStats stats;
  double learning_rate = 0;
  double action_std = 0;
  // Time that the learner waited for the round, and then spent on it.
  double wait_seconds = 0;
  double update_seconds = 0;
  // The share of the fleet's thread time, since the update before, without a unit to run.
  double worker_wait_share = kNotMeasured;
  EpisodeAverages episodes;
  // Of the last audited episodes that succeeded.
  std::optional<proto::ContactAudit> audit;
  // That new episodes start under.
  proto::Conditions conditions;
};

}  // namespace landfall::learner
