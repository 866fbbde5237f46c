// Binds a source's joints to those of a ROS 2 robot, by name. None of it needs DDS.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/drivers/base/difference.h"
#include "runtime/drivers/base/link.h"

namespace landfall::drivers::ros2 {

// The arrays of a JointState. Any but `names` may be empty, or hold NaN for a missing interface.
struct JointState {
  std::span<char* const> names;
  std::span<const double> positions;
  std::span<const double> velocities;
  std::span<const double> efforts;
};

class Joints {
 public:
  // Reads the options `joints`, `absent`, `commands` and `gravity_compensation`. `source` and
  // `readings` must outlive it. Throws drive::BadInput.
  Joints(const Options& options, const Source& source, Readings& readings);

  // Several publishers may each send some of the joints. The readings are as old as the oldest.
  void Take(const JointState& state, double now_s);
  // The ROS name of the joint that has gone longest without a position.
  [[nodiscard]] const std::string& stalest() const;

  // The values of the controller's message, in the controller's order.
  std::span<double> Values(std::span<const LandfallMotorCommand> commands, double now_s);
  // A joint that has stood still far from its position command, or null. A paused controller would
  // jump there when it resumes, so from then on the values are where the joints stood.
  [[nodiscard]] const char* stuck() const { return stuck_; }
  // An absent joint that the last commands tried to move, or null.
  [[nodiscard]] const char* moved_absent() const { return moved_absent_; }
  // Whether the values are positions, at which the controller can be left for ever.
  [[nodiscard]] bool sends_positions() const { return interface_ == Interface::kPosition; }

 private:
  enum class Interface : uint8_t { kPosition, kVelocity, kEffort };

  struct Bound {
    std::string ros_name;
    int index = 0;
    double heard_at_s = kNever;
    Difference difference;
    double followed_at_s = HUGE_VAL;
  };

  void Bind(const Options& options);
  void WatchFollowing(double now_s);
  void CheckInterface(const Options& options) const;

  const Source& source_;
  Readings& readings_;
  Interface interface_;
  std::vector<Bound> bound_;
  std::vector<int> absent_;
  std::vector<double> values_;
  const char* moved_absent_ = nullptr;
  const char* stuck_ = nullptr;
};

}  // namespace landfall::drivers::ros2
