#pragma once

#include <limits>
#include <span>
#include <vector>

#include "proto/unit.pb.h"
#include "task/rollout/task_spec.h"

namespace landfall::learner {

// The value of a quantity that was not measured, such as a mean over no episodes.
inline constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

// Averages over the episodes that ended in a round, leaving out those that diverged.
struct EpisodeAverages {
  // The mean length of an episode.
  double seconds = kNotMeasured;
  // Each reward term's weighted value per second.
  std::vector<double> reward_rates;
  // The mean of each channel of the success and measure terms.
  std::vector<double> measures;
  // The lowest and the highest value that each randomizer drew.
  std::vector<double> lowest_draws;
  std::vector<double> highest_draws;
};

EpisodeAverages AverageEpisodes(const rollout::TaskSpec& task_spec,
                                std::span<const proto::UnitResult> round);

}  // namespace landfall::learner
