#include "runtime/drivers/base/servo_loop.h"

#include <algorithm>
#include <cmath>

#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"

namespace landfall::drivers {
namespace {

using drive::Now;

// The safety layer rides out a stall of the control loop up to this long.
constexpr double kLongestControlStallS = 0.25;
constexpr double kFirstReadingS = 1;

}  // namespace

ServoLoop::ServoLoop(const Protocol& protocol, std::span<const char* const> options)
    : connection_(protocol, options, Role::kDrive), link_(*connection_.link) {
  Start();
}

ServoLoop::~ServoLoop() {
  thread_ = {};
  if (!guard_ || !servos_ || is_in(Shared::State::kOff)) return;
  SendLastStop(link_, *servos_, guard_->shared());
  guard_->shared().state = Shared::State::kDone;
}

bool ServoLoop::is_in(Shared::State state) const {
  return guard_ && guard_->shared().state == state;
}

void ServoLoop::Start() {
  // What queued up while no thread ran is older than it looks, so the loop starts from what
  // follows.
  link_.Receive(alarm_);
  for (const double start_s = Now(); link_.readings.joints_at_s < start_s; Cycle()) {
    if (Now() > start_s + kFirstReadingS)
      throw drive::BadInput("the robot has stopped sending valid states" + link_.SilenceHint());
    drive::SleepUntil(Now() + link_.period_s());
  }
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (double due_s = Now(); !stop.stop_requested(); Cycle()) {
      due_s = std::max(due_s + link_.period_s(), Now());
      drive::SleepUntil(due_s);
    }
  });
}

// The new thread and the guard inherit the real-time priority that the caller has by now.
void ServoLoop::Prepare() {
  thread_ = {};
  // Taking control may drop the robot, so it must not happen for a drive that would end at once.
  if (alarm_.level != LANDFALL_ALARM_NONE) throw drive::BadInput(alarm_.message);
  // The guard comes first, so that it can tell the robot's reader from the link's own.
  Shared& shared = guard_.emplace(connection_).shared();
  link_.Prepare();
  servos_.emplace(source(), shared.servos, link_.period_s());
  Start();
}

void ServoLoop::WatchForGaps(double now_s) {
  const auto stop = [this](const char* rule, const char* what, double gap_s, const char* hint) {
    alarm_.Raise(LANDFALL_ALARM_STOP, rule, "%s for %.0f ms%s", what, 1000 * gap_s, hint);
  };
  if (const double gap_s = now_s - cycled_at_s_; gap_s > connection_.timeout_s)
    stop("stall", "the driver did not run", gap_s, "");
  if (const double gap_s = now_s - followed_.written_at_s;
      gap_s > std::max(kLongestControlStallS, 3 * source().period_s))
    stop("stall", "the control loop wrote no command", gap_s, "");
  if (const double gap_s = now_s - link_.readings.joints_at_s;
      gap_s > connection_.timeout_s && alarm_.level != LANDFALL_ALARM_STOP)
    stop("link", "the robot sent no valid state", gap_s, link_.SilenceHint().c_str());
  if (guard_ && !guard_->is_alive())
    alarm_.Raise(LANDFALL_ALARM_REST, "guard", "%s", "the guard process has died");
}

void ServoLoop::Cycle() {
  if (is_in(Shared::State::kTakenOver)) {
    alarm_.Raise(LANDFALL_ALARM_STOP, "stall", "%s", "the driver stalled, and its guard took over");
    is_guard_sending_ = guard_ && guard_->is_alive();
  }
  if (!is_guard_sending_) link_.Receive(alarm_);
  const double now_s = Now();
  if (is_in(Shared::State::kPowered)) WatchForGaps(now_s);
  {
    const std::scoped_lock lock(mutex_);
    newest_.readings = link_.readings;
    newest_.alarm = alarm_;
    followed_ = written_;
  }
  const double elapsed_s = std::min(now_s - cycled_at_s_, connection_.timeout_s);
  cycled_at_s_ = now_s;
  if (!guard_ || !servos_) return;
  guard_->shared().heartbeat_s = now_s;
  const bool must_stop = alarm_.level == LANDFALL_ALARM_STOP;
  if (is_in(Shared::State::kOff) && !followed_.commands.empty() && !must_stop) {
    servos_->Begin(link_.readings.positions);
    guard_->shared().state = Shared::State::kPowered;
  }
  // A stall may end just before a Send. So once the guard has finished, the driver repeats the
  // stop.
  if (is_in(Shared::State::kOff) || is_guard_sending_) return;
  if (is_in(Shared::State::kTakenOver) && !must_stop) return;
  const int periods = std::max(1, static_cast<int>(elapsed_s / link_.period_s()));
  if (must_stop) {
    link_.SendStop(servos_->Stop(periods));
  } else {
    link_.Send(servos_->Follow(followed_.commands, periods));
  }
}

void ServoLoop::Receive() {
  const std::scoped_lock lock(mutex_);
  seen_ = newest_;
}

bool ServoLoop::Read(std::string_view signal, std::span<float> values, double& age_s) const {
  const auto give = [&](std::span<const float> reading, double at_s) {
    if (reading.size() != values.size() || at_s == kNever) return false;
    std::ranges::copy(reading, values.begin());
    age_s = Now() - at_s;
    return true;
  };
  const Readings& readings = seen_.readings;
  if (signal == "joint_pos") return give(readings.positions, readings.joints_at_s);
  if (signal == "joint_vel") return give(readings.velocities, readings.joints_at_s);
  if (signal == "joint_torque") return give(readings.torques, readings.joints_at_s);
  if (signal == "base_quat") return give(readings.quaternion, readings.imu_at_s);
  if (signal == "base_ang_vel") return give(readings.angular_velocity, readings.imu_at_s);
  return signal == "command" && source().takes_velocity() &&
         give(readings.velocity_command, readings.command_at_s);
}

bool ServoLoop::Write(std::span<const LandfallMotorCommand> commands) {
  const std::scoped_lock lock(mutex_);
  written_.commands.assign(commands.begin(), commands.end());
  written_.written_at_s = Now();
  return servos_.has_value();
}

}  // namespace landfall::drivers
