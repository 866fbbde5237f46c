// Finds how far the clock of a log's targets is from that of its measurements.
#pragma once

#include "transfer/identify/fit.h"

namespace landfall::transfer {

// How long after its stamp a target acts, in the first and in the last of some windows. Between
// them it changes evenly, as with clocks that drift apart.
struct ClockOffset {
  double first_s = 0;
  double last_s = 0;
};

// The offset, within 5 s, at which a replay with these values of the unknowns is nearest to the
// log.
ClockOffset FindClockOffset(const ReplayModel& replay_model, const Evidence& evidence,
                            const std::vector<double>& values, Replayers& replayers);

Evidence WithClockOffset(const ReplayModel& replay_model, Evidence evidence, ClockOffset offset);

}  // namespace landfall::transfer
