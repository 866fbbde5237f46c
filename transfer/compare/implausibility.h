#pragma once

#include <span>

#include "transfer/identify/replay.h"

namespace landfall::transfer {

// How unlike the replay_model's physics the recordings are, as a sum of logs of mean squares: of
// joints beyond their ranges, of the tilt at the start, of rates that disagree with what they are
// the rates of, and of the errors in a replay of `replayed_s`. Only differences mean anything: 2.3
// is one of them ten times smaller.
double Implausibility(const ReplayModel& replay_model, std::span<const Recording> recordings,
                      std::span<const double> values, double replayed_s, Replayer& replayer);

}  // namespace landfall::transfer
