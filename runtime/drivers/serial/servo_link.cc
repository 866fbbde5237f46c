#include "runtime/drivers/serial/servo_link.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"

namespace landfall::drivers::serial {
namespace {

constexpr double kRadPerCount = 2 * std::numbers::pi / kCountsPerTurn;
// Two missed replies in a row are still within the default time-out.
constexpr double kReplyS = 0.02;
constexpr double kSettingReplyS = 0.1;
constexpr int kSettingTries = 5;
// A single reading of a temperature may be noise.
constexpr int kHotReadings = 3;
constexpr int kStartToleranceCounts = 30;
// The hard stops of a real joint and of its model differ by less than this.
constexpr double kRangeToleranceRad = 0.3;

// The counts at which the option `zero` puts the joint's zero. A named item overrides a bare one.
std::optional<int> StatedZero(const Options& options, const Source& source, int joint) {
  std::optional<int> named;
  std::optional<int> bare;
  for (const std::string& item : Items(options.Find("zero").value_or(""))) {
    if (item.find('=') != std::string::npos)
      throw drive::BadInput("--option zero: write " + csv::Shown(item) + " as JOINT:COUNTS");
    const size_t colon = item.rfind(':');
    const int counts = ParseInteger("zero", item.substr(colon + 1), 0, kCountsPerTurn - 1);
    if (colon == std::string::npos) {
      bare = counts;
      continue;
    }
    const int index = source.Find(item.substr(0, colon));
    if (index < 0)
      throw drive::BadInput("--option zero: " + csv::Shown(item.substr(0, colon)) +
                            " is not one of " + Listed(source.names()));
    if (index == joint) named = counts;
  }
  return named ? named : bare;
}

template <typename Servo>
Bytes IdsOf(const std::vector<Servo>& servos) {
  Bytes ids(servos.size());
  std::ranges::transform(servos, ids.begin(), [](const Servo& one) { return one.calibration.id; });
  return ids;
}

}  // namespace

std::vector<ServoLink::Servo> ServoLink::Bind(const Table& table, const Options& options,
                                              Source& source) {
  const std::string path = options.Required("calibration", "FILE, the robot's file from LeRobot");
  const std::vector<Calibration> all = ReadCalibration(path);
  if (source.floats)
    throw drive::BadInput("a floating robot stops by going limp, and these servos only hold");
  std::vector<Servo> servos;
  for (LandfallJoint& joint : source.joints) {
    const auto found = std::ranges::find(all, joint.name, &Calibration::joint);
    if (found == all.end())
      throw drive::BadInput(path + " has no entry for the joint " + joint.name);
    const std::optional<int> zero = StatedZero(options, source, static_cast<int>(servos.size()));
    if (const double middle = (joint.lower_limit + joint.upper_limit) / 2;
        !zero && std::abs(middle) > kRangeToleranceRad)
      throw drive::BadInput(std::string("a calibration puts zero in the middle of a joint's range, "
                                        "but in the model that of ") +
                            joint.name + " is at " + std::to_string(middle) +
                            " rad; give --option zero=" + joint.name + ":COUNTS");
    const Servo& servo = servos.emplace_back(
        *found, zero ? *zero : (found->range_min + found->range_max) / 2.0,
        table.host_inverts && found->drive_mode == 1 ? -kRadPerCount : kRadPerCount);
    const auto [low, high] =
        std::minmax({servo.PositionAt(found->range_min), servo.PositionAt(found->range_max)});
    joint.lower_limit = std::max(joint.lower_limit, low);
    joint.upper_limit = std::min(joint.upper_limit, high);
    if (joint.mode != LANDFALL_MODE_POSITION || joint.gravity_compensation != 0)
      throw drive::BadInput(
          std::string(joint.name) +
          " must take positions and have no gravity compensation, as these servos do");
  }
  return servos;
}

ServoLink::ServoLink(const Table& table, const Options& options, Source& source, Role role)
    : table_(table),
      period_s_(1 / options.Number("rate_hz", 100, 10, 1000)),
      servos_(Bind(table, options, source)),
      bus_(options.Required("port", "PATH, such as /dev/ttyACM0"),
           options.Integer("baud", 1'000'000, 1, 10'000'000), table.framing, IdsOf(servos_)),
      goals_(servos_.size()),
      is_on_(role == Role::kGuard) {
  readings.positions = readings.velocities = std::vector<float>(servos_.size());
  if (role == Role::kDrive && !bus_.Claim())
    throw drive::BadInput("another program has locked " + options.Find("port").value_or("") +
                          "; end it first");
}

std::string ServoLink::NameOf(size_t index) const {
  const Calibration& calibration = servos_[index].calibration;
  return "servo " + std::to_string(calibration.id) + " (" + calibration.joint + ")";
}

std::string ServoLink::SilenceHint() const {
  const auto stalest = std::ranges::min_element(servos_, {}, &Servo::heard_at_s);
  return "; " + NameOf(stalest - servos_.begin()) + " does not answer";
}

std::vector<uint32_t> ServoLink::ReadSetting(Register place) {
  std::vector<uint32_t> values;
  for (int tries = 0; tries < kSettingTries; ++tries) {
    values.clear();
    for (const std::optional<Reply>& reply : bus_.Read(place, kSettingReplyS)) {
      if (!reply) break;
      values.push_back(Unsigned(reply->data));
    }
    if (values.size() == servos_.size()) return values;
  }
  throw drive::BadInput(NameOf(values.size()) +
                        " does not answer; check its power, its cable and --option baud");
}

void ServoLink::ExpectCalibrated(size_t index, const char* setting, int stored,
                                 int expected) const {
  if (stored == expected) return;
  throw drive::BadInput(NameOf(index) + " has the " + setting + " " + std::to_string(stored) +
                        ", and the calibration says " + std::to_string(expected) +
                        "; the file is for another robot, or the robot was calibrated again");
}

void ServoLink::Prepare() {
  for (size_t i = 0; i < servos_.size(); ++i) {
    const Servo& servo = servos_[i];
    const double counts = servo.CountsAt(readings.positions[i]);
    if (counts < servo.calibration.range_min - kStartToleranceCounts ||
        counts > servo.calibration.range_max + kStartToleranceCounts)
      throw drive::BadInput(NameOf(i) + " is at " + std::to_string(std::lround(counts)) +
                            ", outside its calibrated range, and would jump; move it in by hand");
  }
  PrepareServos();
  bus_.Exclude();
}

void ServoLink::WatchHealth(size_t index, const Reply& reply, Alarm& alarm) {
  Servo& servo = servos_[index];
  const int celsius = reply.data[table_.temperature_offset];
  servo.hot_readings = celsius >= table_.hottest_celsius ? servo.hot_readings + 1 : 0;
  const bool is_hot = servo.hot_readings >= kHotReadings;
  if (servo.relieved_at || (!is_hot && reply.error == 0)) return;
  servo.relieved_at = readings.positions[index];
  if (is_hot)
    alarm.Raise(LANDFALL_ALARM_STOP, "temperature", "%s is at %d C; the limit is %d C%s",
                NameOf(index).c_str(), celsius, table_.hottest_celsius,
                is_on_ ? ". It still holds: support the robot and cut its power" : "");
  alarm.Raise(LANDFALL_ALARM_STOP, "motor_fault", "%s reports the error 0x%02X; %s",
              NameOf(index).c_str(), reply.error, table_.error_bits);
}

void ServoLink::ConfirmPower(Alarm& alarm) {
  const std::vector<std::optional<Reply>> replies = bus_.Read(table_.torque_on, kReplyS);
  must_confirm_power_ = !std::ranges::all_of(replies, &std::optional<Reply>::has_value);
  for (size_t i = 0; i < servos_.size(); ++i) {
    if (const std::optional<Reply>& reply = replies[i]; reply && reply->data[0] == 0)
      alarm.Raise(LANDFALL_ALARM_STOP, "motor_fault", "%s did not switch its torque on",
                  NameOf(i).c_str());
  }
}

void ServoLink::Receive(Alarm& alarm) {
  if (must_confirm_power_) ConfirmPower(alarm);
  const double asked_at_s = drive::Now();
  const std::vector<std::optional<Reply>> replies = bus_.Read(table_.state, kReplyS);
  for (size_t i = 0; i < servos_.size(); ++i) {
    const std::optional<Reply>& reply = replies[i];
    if (!reply) continue;
    Servo& servo = servos_[i];
    servo.heard_at_s = asked_at_s;
    readings.positions[i] = servo.PositionAt(table_.position_in(reply->data));
    readings.velocities[i] = servo.difference.Add(asked_at_s, readings.positions[i]);
    WatchHealth(i, *reply, alarm);
  }
  readings.joints_at_s = std::ranges::min_element(servos_, {}, &Servo::heard_at_s)->heard_at_s;
}

void ServoLink::Send(std::span<const LandfallMotorCommand> commands) {
  for (size_t i = 0; i < servos_.size(); ++i) {
    const Servo& servo = servos_[i];
    goals_[i] = static_cast<int>(
        std::lround(std::clamp<double>(servo.CountsAt(commands[i].position),
                                       servo.calibration.range_min, servo.calibration.range_max)));
  }
  bus_.Write(table_.goal, goals_);
  if (std::exchange(is_on_, true)) return;
  PowerOn();
  must_confirm_power_ = true;
}

void ServoLink::SendStop(std::span<const LandfallMotorCommand> commands) {
  std::vector<LandfallMotorCommand> holding(commands.begin(), commands.end());
  for (size_t i = 0; i < servos_.size(); ++i)
    holding[i].position = servos_[i].relieved_at.value_or(holding[i].position);
  Send(holding);
}

}  // namespace landfall::drivers::serial
