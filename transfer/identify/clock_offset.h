// Finds how far the clock of a log's targets is from that of its measurements.
#pragma once

#include "transfer/identify/fit.h"

namespace landfall::transfer {

// How long after its timestamp a target takes effect, in the first and in the last window. The
// offset changes linearly in between, as it does when two clocks drift apart.
struct ClockOffset {
  double first_s = 0;
  double last_s = 0;
};

// Finds the offset, within 5 s, at which a replay with these `values` of the unknowns is closest to
// the log.
ClockOffset FindClockOffset(const ReplayModel& replay_model, const Evidence& evidence,
                            const std::vector<double>& values, Replayers& replayers);

// Returns `evidence` with each window's targets resampled at the offset.
Evidence WithClockOffset(const ReplayModel& replay_model, Evidence evidence, ClockOffset offset);

}  // namespace landfall::transfer
