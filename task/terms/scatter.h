#pragma once

#include "task/term.h"

namespace landfall::task {

// Places obstacles anew in each episode.
Definition<Randomizer> ScatterRandomizer();

}  // namespace landfall::task
