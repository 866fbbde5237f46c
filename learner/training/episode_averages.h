#pragma once

#include <limits>
#include <span>
#include <vector>

#include "proto/unit.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// A mean over no episodes.
inline constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

// Over the episodes that ended in a round, but for those that diverged.
struct EpisodeAverages {
  double seconds = kNotMeasured;
  // By reward term: weighted, per second.
  std::vector<double> reward_rates;
  // By channel of the success and measure terms.
  std::vector<double> measures;
  // By randomizer: the least and the greatest draw.
  std::vector<double> lowest_draws;
  std::vector<double> highest_draws;
};

EpisodeAverages AverageEpisodes(const rollout::TaskSpec& task_spec,
                                std::span<const proto::UnitResult> round);

}  // namespace landfall::learner
