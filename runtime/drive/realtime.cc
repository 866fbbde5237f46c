#include "runtime/drive/realtime.h"

#include <sched.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

namespace landfall::drive {
namespace {

int SetPriority(pthread_t thread, int priority) {
  const sched_param parameter{.sched_priority = priority};
  return pthread_setschedparam(thread, SCHED_FIFO, &parameter);
}

std::string DescribeResult(int error, const char* limit) {
  if (error == 0) return "granted";
  return std::string("not granted (") + std::strerror(error) + "; raise the resource limit " +
         limit + ")";
}

}  // namespace

Realtime AskForRealtime(int priority, pthread_t watchdog) {
  const int priority_error = SetPriority(pthread_self(), priority);
  // The user's rtprio limit may be exactly `priority`, and the watchdog then shares that level.
  if (priority_error == 0 && SetPriority(watchdog, priority + 1) != 0)
    SetPriority(watchdog, priority);
  const int memory_error = mlockall(MCL_CURRENT) == 0 ? 0 : errno;
  return {priority_error == 0, memory_error == 0,
          "real-time priority " + DescribeResult(priority_error, "rtprio") + ", locked memory " +
              DescribeResult(memory_error, "memlock")};
}

}  // namespace landfall::drive
