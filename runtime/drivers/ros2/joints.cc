#include "runtime/drivers/ros2/joints.h"

#include <algorithm>
#include <cmath>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"
#include "runtime/drivers/base/servos.h"

namespace landfall::drivers::ros2 {
namespace {

using drive::BadInput;

// In rad or m.
constexpr float kAbsentTolerance = 1e-3;
constexpr float kStuckError = 0.1;
// In rad/s or m/s.
constexpr float kStuckSpeed = 0.02;
constexpr double kStuckS = 0.15;

float ValueAt(std::span<const double> values, size_t index) {
  return index < values.size() ? static_cast<float>(values[index]) : NAN;
}

}  // namespace

Joints::Joints(const Options& options, const Source& source, Readings& readings)
    : source_(source), readings_(readings) {
  // The message does not say what its numbers are, and a wrong guess would throw the robot about.
  if (!options.Find("commands"))
    throw BadInput(
        "give --option commands=position, velocity or effort, as the controller's command "
        "interface is");
  const std::string word = options.Word("commands", {"position", "velocity", "effort"});
  interface_ = word == "position"   ? Interface::kPosition
               : word == "velocity" ? Interface::kVelocity
                                    : Interface::kEffort;
  Bind(options);
  CheckInterface(options);
  for (const LandfallJoint& joint : source.joints)
    readings.positions.push_back(joint.default_position);
  readings.velocities.resize(source.joints.size());
  values_.resize(bound_.size());
}

void Joints::Bind(const Options& options) {
  std::vector<bool> is_named(source_.joints.size());
  const auto index_of = [&](const std::string& key, const std::string& name) {
    const int index = source_.Find(name);
    if (index < 0)
      throw BadInput("--option " + key + ": " + csv::Shown(name) + " is not one of " +
                     Listed(source_.names()) + "; to rename a joint, write ROS_NAME:NAME");
    if (is_named[index]) throw BadInput("--option " + key + ": " + name + " is named twice");
    is_named[index] = true;
    return index;
  };
  for (const std::string& item : Items(options.Required(
           "joints", "NAME,NAME,..., in the order of the controller's parameter `joints`"))) {
    const size_t colon = item.find(':');
    const std::string ros_name = item.substr(0, colon);
    if (std::ranges::count(bound_, ros_name, &Bound::ros_name) > 0)
      throw BadInput("--option joints: " + csv::Shown(ros_name) + " is named twice");
    bound_.push_back({ros_name, index_of("joints", item.substr(colon + 1))});
  }
  if (bound_.empty()) throw BadInput("--option joints names no joint");
  for (const std::string& name : Items(options.Find("absent").value_or("")))
    absent_.push_back(index_of("absent", name));
  for (size_t i = 0; i < is_named.size(); ++i) {
    if (!is_named[i])
      throw BadInput(std::string("--option joints lacks ") + source_.joints[i].name +
                     "; if the policy holds it still and the controller lacks it, name it in "
                     "--option absent");
  }
}

void Joints::CheckInterface(const Options& options) const {
  const bool compensates = options.Word("gravity_compensation", {"no", "yes"}) == "yes";
  if (interface_ == Interface::kPosition && source_.floats)
    throw BadInput(
        "a floating robot stops by going limp, which positions cannot say; use an effort "
        "controller");
  for (const Bound& bound : bound_) {
    const LandfallJoint& joint = source_.joints[bound.index];
    const LandfallMode needed =
        interface_ == Interface::kPosition ? LANDFALL_MODE_POSITION : LANDFALL_MODE_VELOCITY;
    if (interface_ != Interface::kEffort && joint.mode != needed)
      throw BadInput(std::string("--option commands: ") + joint.name +
                     " has targets of another kind; an effort controller serves every kind");
    // Under the other interfaces, the robot's own servos hold its weight.
    if (interface_ == Interface::kEffort && (joint.gravity_compensation != 0) != compensates)
      throw BadInput(std::string(joint.name) + " was simulated " +
                     (compensates ? "without" : "with") +
                     " gravity compensation; --option gravity_compensation=yes says that the robot "
                     "adds it to the efforts");
  }
}

void Joints::Take(const JointState& state, double now_s) {
  for (size_t i = 0; i < state.names.size(); ++i) {
    const auto bound = std::ranges::find(bound_, state.names[i], &Bound::ros_name);
    const float position = ValueAt(state.positions, i);
    if (bound == bound_.end() || !std::isfinite(position)) continue;
    bound->heard_at_s = now_s;
    readings_.positions[bound->index] = position;
    const float differenced = bound->difference.Add(now_s, position);
    const float velocity = ValueAt(state.velocities, i);
    readings_.velocities[bound->index] = std::isfinite(velocity) ? velocity : differenced;
    if (const float effort = ValueAt(state.efforts, i); std::isfinite(effort)) {
      readings_.torques.resize(source_.joints.size(), NAN);
      readings_.torques[bound->index] = effort;
    }
  }
  readings_.joints_at_s = std::ranges::min_element(bound_, {}, &Bound::heard_at_s)->heard_at_s;
}

const std::string& Joints::stalest() const {
  return std::ranges::min_element(bound_, {}, &Bound::heard_at_s)->ros_name;
}

void Joints::WatchFollowing(double now_s) {
  for (size_t i = 0; i < bound_.size(); ++i) {
    Bound& bound = bound_[i];
    if (std::abs(values_[i] - readings_.positions[bound.index]) < kStuckError ||
        std::abs(readings_.velocities[bound.index]) > kStuckSpeed)
      bound.followed_at_s = now_s;
    if (now_s - bound.followed_at_s > kStuckS) stuck_ = bound.ros_name.c_str();
  }
  for (size_t i = 0; stuck_ != nullptr && i < bound_.size(); ++i)
    values_[i] = readings_.positions[bound_[i].index];
}

std::span<double> Joints::Values(std::span<const LandfallMotorCommand> commands, double now_s) {
  if (stuck_ != nullptr) return values_;
  for (const int index : absent_) {
    if (std::abs(commands[index].position - readings_.positions[index]) > kAbsentTolerance)
      moved_absent_ = source_.joints[index].name;
  }
  std::ranges::transform(bound_, values_.begin(), [&](const Bound& bound) {
    const LandfallMotorCommand& command = commands[bound.index];
    if (interface_ == Interface::kPosition) return command.position;
    if (interface_ == Interface::kVelocity) return command.velocity;
    const float torque =
        TorqueOf(command, readings_.positions[bound.index], readings_.velocities[bound.index]);
    return std::isfinite(torque) ? std::clamp(torque, -command.torque_limit, command.torque_limit)
                                 : 0.0F;
  });
  if (sends_positions()) WatchFollowing(now_s);
  return values_;
}

}  // namespace landfall::drivers::ros2
