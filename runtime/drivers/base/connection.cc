#include "runtime/drivers/base/connection.h"

#include "runtime/drive/error.h"

namespace landfall::drivers {

Connection::Connection(const Protocol& protocol, std::span<const char* const> given, Role role)
    : words(given.begin(), given.end()),
      options(given, protocol.option_keys),
      timeout_s(options.Number("timeout_ms", 60, 10, 500) / 1000),
      source(options.Find("like").value_or(options.Required("source", "PATH"))) {
  if (source.joints.size() > kMostJoints)
    throw drive::BadInput("the robot has " + std::to_string(source.joints.size()) +
                          " joints, and the limit is " + std::to_string(kMostJoints));
  // landfall-drive looks for guessed limits only in the file that it plays.
  if (options.Find("like") && source.has_guessed_limits)
    throw drive::BadInput(
        "the trajectory of like= has guessed limits; state the motors' real limits "
        "in its rig, and run `landfall excite` again");
  link = protocol.connect(options, source, role);
  if (2 * link->period_s() > timeout_s)
    throw drive::BadInput("at this rate_hz, give --option timeout_ms=" +
                          std::to_string(std::lround(std::ceil(2000 * link->period_s()))) +
                          " or more, which is two periods");
}

}  // namespace landfall::drivers
