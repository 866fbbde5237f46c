// The guard is a second process with its own link to the robot. It sends the stop if the driver's
// process dies or stalls, because most robots would keep their last command for ever.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "runtime/drivers/base/connection.h"
#include "runtime/drivers/base/servos.h"

namespace landfall::drivers {

// The memory that the driver and its guard share.
struct Shared {
  // The driver goes from kOff to kPowered to kDone. Only the guard sets kTakenOver, and only in
  // place of kPowered. The driver sends nothing but stops after that.
  enum class State : uint8_t { kOff, kPowered, kTakenOver, kDone };

  std::atomic<State> state;
  // When the driver's servo loop last ran, on the monotonic clock.
  std::atomic<double> heartbeat_s;
  std::array<ServoState, kMostJoints> servos;
};

// The driver's end.
class Guard {
 public:
  // Returns once the guard has reached the robot. Throws drive::BadInput.
  explicit Guard(const Connection& connection);
  // Waits until the guard has ended.
  ~Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  [[nodiscard]] Shared& shared() const { return *shared_; }
  [[nodiscard]] bool is_alive() const;

 private:
  void Start(const Connection& connection);
  void End();

  Shared* shared_ = nullptr;
  int socket_ = -1;
  pid_t pid_ = 0;
};

// The guard's end. Returns the process's exit status.
int RunGuard(const Protocol& protocol, std::span<const char* const> options);

// Sends the stop for long enough to brake an arm, and to get through to a reader that may miss
// messages. Then it leaves the robot.
void SendLastStop(Link& link, Servos& servos, Shared& shared);

}  // namespace landfall::drivers
