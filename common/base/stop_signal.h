#pragma once

#include <atomic>

namespace landfall {

// Makes SIGINT, SIGTERM and SIGHUP set the returned flag, so that the program can finish cleanly. A
// second SIGINT or SIGTERM ends it at once. Under nohup, SIGHUP stays ignored.
const std::atomic<bool>& CatchStopSignals();

// Sets the flag that CatchStopSignals returns, as a signal would.
void RequestStop();

}  // namespace landfall
