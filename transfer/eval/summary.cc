#include "transfer/eval/summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"
#include "task/rollout/exploits.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {
namespace {

using proto::EpisodeRecord;

// The z-score of a two-sided 95% interval.
constexpr double kZ = 1.959964;

double MeanReturn(std::span<const EpisodeRecord> episodes) {
  double sum = 0;
  for (const EpisodeRecord& episode : episodes) sum += episode.total_reward();
  return sum / static_cast<double>(episodes.size());
}

// The 95% interval of the mean of paired differences.
proto::Range IntervalOfMean(std::span<const double> changes) {
  const auto count = static_cast<double>(changes.size());
  const double mean = std::accumulate(changes.begin(), changes.end(), 0.0) / count;
  double squares = 0;
  for (const double change : changes) squares += (change - mean) * (change - mean);
  const double spread = kZ * std::sqrt(squares / std::max(1.0, count - 1) / count);
  return MakeRange(mean - spread, mean + spread);
}

void AddMeasures(const task::Task& task, std::span<const EpisodeRecord> episodes,
                 proto::EvalReport& report) {
  const std::vector<std::string> channels = task.MeasureChannels();
  for (int i = 0; i < std::ssize(channels); ++i) {
    task::Tally total;
    std::vector<double> values;
    for (const EpisodeRecord& episode : episodes) {
      if (episode.ending() == EpisodeRecord::DIVERGED) continue;
      total.sum += episode.measures(i).sum();
      total.count += episode.measures(i).count();
      const double value = episode.measures(i).sum() / episode.measures(i).count();
      if (std::isfinite(value)) values.push_back(value);
    }
    if (!values.empty()) (*report.mutable_measure_medians())[channels[i]] = Percentile(values, 0.5);
    (*report.mutable_measures())[channels[i]] = total.sum / total.count;
  }
}

void AddWarnings(const task::Task& task, std::span<const EpisodeRecord> episodes,
                 proto::EvalReport& report) {
  rollout::ExploitWatch watch(task.experiment().audit(), episodes.size());
  for (const EpisodeRecord& episode : episodes) watch.Add(episode);
  for (const std::string& warning : watch.Warnings()) report.add_warnings(warning);
}

}  // namespace

std::string CauseOfFailure(const task::Task& task, const EpisodeRecord& episode) {
  if (episode.ending() == EpisodeRecord::TERMINATED)
    return "terminations." + task.terminations[episode.termination()].name;
  if (episode.ending() == EpisodeRecord::STOPPED) return "safety." + episode.stop_reason();
  if (episode.ending() == EpisodeRecord::TIMED_OUT) {
    auto tally = episode.measures().begin();
    for (const auto& [name, label, limited] : task.measures) {
      for (size_t i = 0; i < limited.measure.channels.size(); ++i, ++tally) {
        if (!limited.Keeps({tally->sum(), tally->count()})) return "success." + name;
      }
    }
  }
  return "diverged";
}

proto::Range WilsonInterval(double rate, double count) {
  const double centre = (rate + kZ * kZ / (2 * count)) / (1 + kZ * kZ / count);
  const double half_width = kZ *
                            std::sqrt(rate * (1 - rate) / count + kZ * kZ / (4 * count * count)) /
                            (1 + kZ * kZ / count);
  return MakeRange(std::clamp(centre - half_width, 0.0, rate),
                   std::clamp(centre + half_width, rate, 1.0));
}

double Percentile(std::vector<double> values, double share) {
  const double rank = std::max(1.0, std::ceil(share * static_cast<double>(values.size()) - 1e-9));
  const auto place = values.begin() + static_cast<ptrdiff_t>(rank) - 1;
  std::ranges::nth_element(values, place);
  return *place;
}

double SuccessRate(std::span<const EpisodeRecord> episodes) {
  return static_cast<double>(std::ranges::count_if(episodes, &EpisodeRecord::success)) /
         static_cast<double>(episodes.size());
}

proto::Tail SummarizeTail(const task::Task& task, std::span<const EpisodeRecord> episodes,
                          int episodes_per_draw) {
  proto::Tail tail;
  std::vector<double> successes;
  std::vector<double> returns;
  for (size_t first = 0; first < episodes.size(); first += episodes_per_draw) {
    const auto alike = episodes.subspan(first, episodes_per_draw);
    proto::Tail::Draw& draw = *tail.add_draws();
    draw.set_success_rate(successes.emplace_back(SuccessRate(alike)));
    draw.set_mean_return(returns.emplace_back(MeanReturn(alike)));
    for (int i = 0; i < alike[0].draws_size(); ++i)
      (*draw.mutable_values())[task.randomizers[i].name] = alike[0].draws(i);
  }
  std::stable_sort(tail.mutable_draws()->pointer_begin(), tail.mutable_draws()->pointer_end(),
                   [](const auto* a, const auto* b) {
                     return std::pair(a->success_rate(), a->mean_return()) <
                            std::pair(b->success_rate(), b->mean_return());
                   });
  tail.set_episodes_per_draw(episodes_per_draw);
  tail.set_success_rate_p5(Percentile(successes, 0.05));
  tail.set_mean_return_p5(Percentile(returns, 0.05));
  return tail;
}

proto::Comparison Compare(std::span<const EpisodeRecord> before,
                          std::span<const EpisodeRecord> after, const std::string& baseline) {
  proto::Comparison result;
  result.set_baseline(baseline);
  result.set_episodes(static_cast<int>(before.size()));
  result.set_baseline_success_rate(SuccessRate(before));
  result.set_success_rate(SuccessRate(after));
  result.set_baseline_mean_return(MeanReturn(before));
  result.set_mean_return(MeanReturn(after));
  std::vector<double> changes(before.size());
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].success() && !after[i].success()) result.set_lost(result.lost() + 1);
    if (!before[i].success() && after[i].success()) result.set_gained(result.gained() + 1);
    changes[i] = after[i].total_reward() - before[i].total_reward();
  }
  *result.mutable_return_change_interval() = IntervalOfMean(changes);

  // Bonett and Price's interval for paired proportions.
  const auto count = static_cast<double>(before.size());
  const double gained = (result.gained() + 1) / (count + 2);
  const double lost = (result.lost() + 1) / (count + 2);
  const double half_width =
      kZ * std::sqrt((gained + lost - std::pow(gained - lost, 2)) / (count + 2));
  *result.mutable_success_change_interval() = MakeRange(std::max(-1.0, gained - lost - half_width),
                                                        std::min(1.0, gained - lost + half_width));
  return result;
}

void CompareMeasures(std::span<const std::string> channels, std::span<const EpisodeRecord> before,
                     std::span<const EpisodeRecord> after, proto::Comparison& comparison) {
  for (int channel = 0; channel < std::ssize(channels); ++channel) {
    const auto mean = [channel](const EpisodeRecord& episode) {
      const proto::Tally& tally = episode.measures(channel);
      return episode.ending() == EpisodeRecord::DIVERGED ? NAN : tally.sum() / tally.count();
    };
    std::vector<double> changes;
    for (size_t i = 0; i < before.size(); ++i) {
      if (const double change = mean(after[i]) - mean(before[i]); std::isfinite(change))
        changes.push_back(change);
    }
    if (changes.size() > 1)
      (*comparison.mutable_measure_change_intervals())[channels[channel]] = IntervalOfMean(changes);
  }
}

proto::EvalReport SummarizeEpisodes(const task::Task& task,
                                    std::span<const EpisodeRecord> episodes) {
  proto::EvalReport report;
  const auto count = static_cast<double>(episodes.size());
  double steps = 0;
  for (const EpisodeRecord& episode : episodes) {
    if (!episode.success()) ++(*report.mutable_failures())[CauseOfFailure(task, episode)];

    steps += episode.steps();
    for (int i = 0; i < episode.term_rewards_size(); ++i) {
      (*report.mutable_reward_terms())[task.rewards[i].name] += episode.term_rewards(i) / count;
    }
  }
  report.set_episodes(static_cast<int>(episodes.size()));
  report.set_success_rate(SuccessRate(episodes));
  report.set_mean_return(MeanReturn(episodes));
  const auto rank = [](const EpisodeRecord& episode) {
    return std::pair(episode.success(), episode.total_reward());
  };
  report.set_worst_episode(static_cast<int>(std::ranges::min_element(episodes, {}, rank)->index()));
  report.set_mean_length_s(steps / count * task.world.period_s());
  const proto::Range interval = WilsonInterval(report.success_rate(), count);
  *report.mutable_success_rate_interval() = interval;
  AddMeasures(task, episodes, report);
  AddWarnings(task, episodes, report);
  return report;
}

}  // namespace landfall::transfer
