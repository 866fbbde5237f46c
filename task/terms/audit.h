// What a policy does when it leans on the simulator's faults. Each is a measure, and a reward term
// to give a negative weight.
#pragma once

#include "task/term.h"

namespace landfall::task {

Catalog<Measure> AuditMeasures();
Catalog<Reward> AuditPenalties();

}  // namespace landfall::task
