#include "sim/model/handles.h"

#include <mutex>

namespace landfall::sim {

void RouteMujocoErrors() {
  static std::once_flag once;
  std::call_once(once, [] {
    mju_setLogHandler([](const mjLogMessage* message) {
      if (message->level == mjLOG_ERROR) throw MujocoError(message->subject);
    });
  });
}

}  // namespace landfall::sim
