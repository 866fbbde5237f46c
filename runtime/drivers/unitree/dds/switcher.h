#pragma once

#include "runtime/drivers/dds/participant.h"

namespace landfall::drivers::unitree {

// Asks the robot's motion switcher whether a built-in controller runs, and stops it if
// `may_release`. Throws drive::BadInput unless the robot has said that none runs.
void EnsureNoController(Participant& participant, bool may_release);

}  // namespace landfall::drivers::unitree
