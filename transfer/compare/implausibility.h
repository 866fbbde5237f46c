#pragma once

#include <span>

#include "transfer/replay/replay.h"

namespace landfall::transfer {

// Scores how far the recordings are from the replay model's physics. The score sums the logs of
// several mean square errors: joints beyond their ranges, the initial tilt, velocities that
// disagree with the changes of position or orientation, and a replay of `replayed_s` seconds. Only
// differences between scores have a meaning: a score falls by 2.3 when one mean square becomes ten
// times smaller.
double Implausibility(const ReplayModel& replay_model, std::span<const Recording> recordings,
                      std::span<const double> values, double replayed_s, Replayer& replayer);

}  // namespace landfall::transfer
