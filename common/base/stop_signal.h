#pragma once

#include <atomic>

namespace landfall {

// Makes the first SIGINT or SIGTERM set the returned flag, so that the program can finish cleanly.
// A second one of the same kind ends it at once.
const std::atomic<bool>& CatchStopSignals();

}  // namespace landfall
