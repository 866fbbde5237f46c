#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/transfer.pb.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// Statistics over evaluation episodes. Every function needs at least one episode.

// The percentile by nearest rank: the smallest value that `share` of the values do not exceed.
double Percentile(std::vector<double> values, double share);

// The 95% Wilson interval of a success `rate` that was measured over `count` trials.
proto::Range WilsonInterval(double rate, double count);

double SuccessRate(std::span<const proto::EpisodeRecord> episodes);
std::string CauseOfFailure(const task::Task& task, const proto::EpisodeRecord& episode);

// Returns a report with only those fields set that can be computed from the episodes.
proto::EvalReport SummarizeEpisodes(const task::Task& task,
                                    std::span<const proto::EpisodeRecord> episodes);

proto::Tail SummarizeTail(const task::Task& task, std::span<const proto::EpisodeRecord> episodes,
                          int episodes_per_draw);

// A paired comparison: `before` and `after` must be the same episodes, in the same order.
// `baseline` is the name under which `before` is reported.
proto::Comparison Compare(std::span<const proto::EpisodeRecord> before,
                          std::span<const proto::EpisodeRecord> after, const std::string& baseline);
// Adds the interval of each measure's change to `comparison`. Both sets of episodes must have all
// of `channels`.
void CompareMeasures(std::span<const std::string> channels,
                     std::span<const proto::EpisodeRecord> before,
                     std::span<const proto::EpisodeRecord> after, proto::Comparison& comparison);

}  // namespace landfall::transfer
