#include "learner/training/episode_averages.h"

#include <cmath>

namespace landfall::learner {

EpisodeAverages AverageEpisodes(const rollout::TaskSpec& task_spec,
                                std::span<const proto::UnitResult> round) {
  std::vector<double> rewards(task_spec.experiment().rewards_size());
  std::vector<task::Tally> measures(task_spec.measure_channels.size());
  std::vector lowest(task_spec.experiment().randomizers_size(), kNotMeasured);
  std::vector highest = lowest;
  task::Tally seconds;
  for (const proto::UnitResult& result : round) {
    for (const proto::EpisodeRecord& episode : result.episodes()) {
      if (episode.ending() == proto::EpisodeRecord::DIVERGED) continue;
      seconds.Add(episode.steps() * task_spec.controller.period_s);
      for (int i = 0; i < episode.term_rewards_size(); ++i) rewards[i] += episode.term_rewards(i);
      for (int i = 0; i < episode.measures_size(); ++i) {
        measures[i].sum += episode.measures(i).sum();
        measures[i].count += episode.measures(i).count();
      }
      for (int i = 0; i < episode.draws_size(); ++i) {
        lowest[i] = std::fmin(lowest[i], episode.draws(i));
        highest[i] = std::fmax(highest[i], episode.draws(i));
      }
    }
  }
  const auto ratio = [](double sum, double over) { return over > 0 ? sum / over : kNotMeasured; };
  EpisodeAverages averages{.seconds = ratio(seconds.sum, seconds.count),
                           .lowest_draws = lowest,
                           .highest_draws = highest};
  for (const double reward : rewards) averages.reward_rates.push_back(ratio(reward, seconds.sum));
  for (const task::Tally& tally : measures)
    averages.measures.push_back(ratio(tally.sum, tally.count));
  return averages;
}

}  // namespace landfall::learner
