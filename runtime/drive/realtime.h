#pragma once

#include <pthread.h>

#include <string>

namespace landfall::drive {

struct Realtime {
  bool has_priority = false;
  bool has_locked_memory = false;
  // A sentence for the user that says what the system granted and what it refused.
  std::string text = "real-time priority and locked memory not requested";
};

// Asks for SCHED_FIFO at `priority` for the calling thread, and one level higher for `watchdog`. It
// also locks the process's memory against paging. Threads that are started later inherit the
// priority.
Realtime AskForRealtime(int priority, pthread_t watchdog);

}  // namespace landfall::drive
