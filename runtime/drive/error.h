#pragma once

#include <stdexcept>

namespace landfall::drive {

// Ends landfall-drive with status 2. It is thrown only before a motor is on.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace landfall::drive
