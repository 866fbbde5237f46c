// Signs that a policy exploits the simulator's flaws. Each is both a measure and a reward term,
// which is meant to get a negative weight.
#pragma once

#include "task/term.h"

namespace landfall::task {

Catalog<Measure> AuditMeasures();
Catalog<Reward> AuditPenalties();

}  // namespace landfall::task
