#pragma once

#include "task/term.h"

namespace landfall::task {

// The rewards that hold the feet to a periodic schedule. RewardTerms includes them.
Catalog<Reward> GaitRewardTerms();

}  // namespace landfall::task
