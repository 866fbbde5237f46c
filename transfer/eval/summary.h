#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/transfer.pb.h"
#include "task/compile/task.h"

namespace landfall::transfer {

// Statistics over episodes, of which there is always at least one.

// By nearest rank: the least value that `share` of them do not exceed.
double Percentile(std::vector<double> values, double share);

// 95%, of a success `rate` among `count` trials.
proto::Range WilsonInterval(double rate, double count);

double SuccessRate(std::span<const proto::EpisodeRecord> episodes);
std::string CauseOfFailure(const task::Task& task, const proto::EpisodeRecord& episode);

// Fills in the fields that follow from the episodes.
proto::EvalReport SummarizeEpisodes(const task::Task& task,
                                    std::span<const proto::EpisodeRecord> episodes);

proto::Tail SummarizeTail(const task::Task& task, std::span<const proto::EpisodeRecord> episodes,
                          int episodes_per_draw);

// Of the same episodes, in the same order. `baseline` names those `before`.
proto::Comparison Compare(std::span<const proto::EpisodeRecord> before,
                          std::span<const proto::EpisodeRecord> after, const std::string& baseline);
// Adds the changes of the measures, whose channels both must have.
void CompareMeasures(std::span<const std::string> channels,
                     std::span<const proto::EpisodeRecord> before,
                     std::span<const proto::EpisodeRecord> after, proto::Comparison& comparison);

}  // namespace landfall::transfer
