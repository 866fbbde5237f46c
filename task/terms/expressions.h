// The terms that users write themselves. The catalog of each kind includes its own.
#pragma once

#include "task/term.h"

namespace landfall::task {

Definition<Signal> ExpressionSignal();
Definition<Observation> ExpressionObservation();
Definition<Reward> ExpressionReward();
Definition<Termination> ExpressionTermination();
Definition<Measure> ExpressionMeasure();

}  // namespace landfall::task
