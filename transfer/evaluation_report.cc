#include "transfer/evaluation_report.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "common/rollout/exploits.h"

namespace landfall::transfer {
namespace {

using proto::EpisodeRecord;

std::string CauseOfFailure(const task::Task& task, const EpisodeRecord& episode) {
  if (episode.ending() == EpisodeRecord::TERMINATED)
    return "terminations." + task.terminations[episode.termination()].name;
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

void AddMeasures(const task::Task& task, std::span<const EpisodeRecord> episodes,
                 proto::EvalReport& report) {
  const std::vector<std::string> channels = task.MeasureChannels();
  for (int i = 0; i < std::ssize(channels); ++i) {
    task::Tally total;
    for (const EpisodeRecord& episode : episodes) {
      if (episode.ending() == EpisodeRecord::DIVERGED) continue;
      total.sum += episode.measures(i).sum();
      total.count += episode.measures(i).count();
    }
    (*report.mutable_measures())[channels[i]] = total.sum / total.count;
  }
}

void AddWarnings(const task::Task& task, std::span<const EpisodeRecord> episodes,
                 proto::EvalReport& report) {
  rollout::ExploitWatch watch(task.experiment().audit(), episodes.size());
  for (const EpisodeRecord& episode : episodes) watch.Add(episode);
  for (const std::string& warning : watch.Warnings()) report.add_warnings(warning);
}

void AddWilsonInterval(proto::EvalReport& report) {
  constexpr double kZ = 1.959964;
  const double count = report.episodes();
  const double rate = report.success_rate();
  const double centre = (rate + kZ * kZ / (2 * count)) / (1 + kZ * kZ / count);
  const double half_width = kZ *
                            std::sqrt(rate * (1 - rate) / count + kZ * kZ / (4 * count * count)) /
                            (1 + kZ * kZ / count);
  report.set_success_rate_low(std::clamp(centre - half_width, 0.0, rate));
  report.set_success_rate_high(std::clamp(centre + half_width, rate, 1.0));
}

}  // namespace

proto::EvalReport SummarizeEpisodes(const task::Task& task,
                                    std::span<const EpisodeRecord> episodes) {
  proto::EvalReport report;
  const auto count = static_cast<double>(episodes.size());
  double total_reward = 0;
  double steps = 0;
  for (const EpisodeRecord& episode : episodes) {
    if (!episode.success()) ++(*report.mutable_failures())[CauseOfFailure(task, episode)];
    total_reward += episode.total_reward();
    steps += episode.steps();
    for (int i = 0; i < episode.term_rewards_size(); ++i) {
      (*report.mutable_reward_terms())[task.rewards[i].name] += episode.term_rewards(i) / count;
    }
  }
  report.set_episodes(static_cast<int>(episodes.size()));
  report.set_success_rate(
      static_cast<double>(std::ranges::count_if(episodes, &EpisodeRecord::success)) / count);
  report.set_mean_return(total_reward / count);
  report.set_mean_length_s(steps / count * task.world.period_s());
  AddWilsonInterval(report);
  AddMeasures(task, episodes, report);
  AddWarnings(task, episodes, report);
  return report;
}

}  // namespace landfall::transfer
