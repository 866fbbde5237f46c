#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "learner/ppo/ppo.h"
#include "proto/report.pb.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// A mean over no episodes.
inline constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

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
  // Over the episodes that ended in this round.
  double episode_seconds = kNotMeasured;
  // By reward term: weighted, per second.
  std::vector<double> reward_rates;
  // By channel of the success and measure terms.
  std::vector<double> measures;
  // Of the last audited episodes that succeeded.
  std::optional<proto::ContactAudit> audit;
  // That new episodes start under.
  proto::Conditions conditions;
};

}  // namespace landfall::learner
