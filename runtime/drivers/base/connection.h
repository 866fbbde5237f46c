#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/drivers/base/link.h"

namespace landfall::drivers {

inline constexpr size_t kMostJoints = 256;

// What the driver and its guard each make of the same options.
struct Connection {
  // Throws drive::BadInput.
  Connection(const Protocol& protocol, std::span<const char* const> given, Role role);

  // As they were given, for the guard.
  std::vector<std::string> words;
  Options options;
  // After this long without a reading, or without a message from the driver, the robot is stopped.
  double timeout_s;
  Source source;
  std::unique_ptr<Link> link;
};

}  // namespace landfall::drivers
