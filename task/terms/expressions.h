// The terms that users write as expressions. The catalog of each kind of term includes one of
// these.
#pragma once

#include "task/term.h"

namespace landfall::task {

Definition<Signal> ExpressionSignal();
Definition<Observation> ExpressionObservation();
Definition<Reward> ExpressionReward();
Definition<Termination> ExpressionTermination();
Definition<Measure> ExpressionMeasure();

}  // namespace landfall::task
