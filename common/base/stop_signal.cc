#include "common/base/stop_signal.h"

#include <csignal>

namespace landfall {

const std::atomic<bool>& CatchStopSignals() {
  static constinit std::atomic<bool> requested = false;
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { requested = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return requested;
}

}  // namespace landfall
