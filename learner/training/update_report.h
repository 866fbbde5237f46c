#pragma once

#include <optional>

#include "learner/ppo/ppo.h"
#include "learner/training/episode_averages.h"
#include "proto/report.pb.h"
#include "proto/unit.pb.h"

namespace landfall::learner {

// What one update did, for the curves and the metrics.
struct UpdateReport {
  // The run's summary after the update.
  proto::Summary summary;
  ppo::UpdateStats stats;
  double learning_rate = 0;
  double action_std = 0;
  // How long the learner waited for the round, and how long the update then took.
  double wait_seconds = 0;
  double update_seconds = 0;
  // The part of the update in which the learner only waited for sums with its replicas.
  double sum_wait_seconds = 0;
  // The threads of all learners that shared the update.
  int learner_threads = 0;
  // The share of the workers' thread time that was idle since the previous update.
  double worker_wait_share = kNotMeasured;
  EpisodeAverages episodes;
  // The median contact audit of the last audited episodes that succeeded.
  std::optional<proto::ContactAudit> audit;
  // The stages and randomizer ranges that new episodes start with.
  proto::Conditions conditions;
  // If this is false, the run has not begun or waits for workers, and only `summary` and
  // `conditions` are filled in.
  bool follows_update = true;
};

}  // namespace landfall::learner
