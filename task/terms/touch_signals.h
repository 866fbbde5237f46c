// The signals that contacts give.
#pragma once

#include "task/term.h"

namespace landfall::task {

// `wrench` and `taxels`.
Catalog<Signal> ForceSignals();
Definition<Signal> OpticalTouchSignal();

}  // namespace landfall::task
