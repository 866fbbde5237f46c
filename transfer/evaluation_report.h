#pragma once

#include <span>

#include "common/task/task.h"
#include "proto/report.pb.h"
#include "proto/unit.pb.h"

namespace landfall::transfer {

// Fills in the fields that follow from the episodes, of which there is at least one.
proto::EvalReport SummarizeEpisodes(const task::Task& task,
                                    std::span<const proto::EpisodeRecord> episodes);

}  // namespace landfall::transfer
