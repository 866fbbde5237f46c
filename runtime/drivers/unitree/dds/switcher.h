#pragma once

#include <functional>
#include <string>

#include "runtime/drivers/dds/participant.h"

namespace landfall::drivers::unitree {

// Asks the robot's motion switcher whether a built-in controller runs, and stops it unless
// `check_release` throws when given its name. Throws drive::BadInput unless the robot has said that
// none runs.
void EnsureNoController(Participant& participant,
                        const std::function<void(const std::string&)>& check_release);

}  // namespace landfall::drivers::unitree
