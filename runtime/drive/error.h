#pragma once

#include <stdexcept>

namespace landfall::drive {

// An error in the user's input, which ends landfall-drive with exit status 2. It is thrown only
// before any motor is on.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace landfall::drive
