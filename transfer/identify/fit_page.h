#pragma once

#include <string>
#include <vector>

#include "proto/identify.pb.h"
#include "transfer/replay/window.h"

namespace landfall::transfer {

// One model's prediction of each window's `measured`.
struct Replayed {
  std::string label;
  std::vector<std::vector<double>> predicted;
};

// The first of `replays` is the model before the fit, and the last is the best model after it.
std::string IdentifyPage(const std::string& name, const proto::IdentifyReport& report,
                         const ReplayModel& replay_model, const Evidence& evidence,
                         const std::vector<Replayed>& replays);

std::string ComparePage(const std::string& name, const proto::CompareReport& report,
                        const ReplayModel& replay_model, const Evidence& evidence,
                        const std::vector<Replayed>& replays);

}  // namespace landfall::transfer
