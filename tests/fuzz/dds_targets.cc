// Cyclone DDS decodes the bytes on the wire, so these targets start from the samples that it gives.
#include "tests/fuzz/targets.h"

#if __has_include("generated/unitree.h")
#include <cmath>
#include <cstring>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "generated/ros2.h"
#include "runtime/drive/error.h"
#include "runtime/drivers/unitree/dds/families.h"
#include "runtime/drivers/unitree/wire.h"
#include "tests/fuzz/fake_dds.h"
#include "tests/support/fixtures.h"

namespace landfall::drivers {

// The build gives these names to the two drivers' DriverProtocol.
Protocol Ros2Protocol();
Protocol UnitreeProtocol();

}  // namespace landfall::drivers

namespace landfall::fuzz {
namespace {

namespace unitree = drivers::unitree;

constexpr LandfallMotorCommand kHolding = {.kp = 20, .kd = 1, .torque_limit = 10};

// A robot on a fixed base, whose policy takes a velocity.
drivers::Source& NewRobot(const Words& joints) {
  const auto row = [&joints](const char* first, const char* value) {
    return absl::StrCat(first, ",", absl::StrJoin(Words(joints.size(), value), ","), "\n");
  };
  std::string text;
  for (const char* name : {"# floating_base", "# mode", "# gravity_compensation", "# lower_limit",
                           "# limits_are_guessed"})
    text += row(name, "0");
  for (const char* name :
       {"# period_s", "# kp", "# kd", "# upper_limit", "# speed_limit", "# torque_limit",
        "# lookahead_s", "# acceleration_limit", "# jerk_limit"})
    text += row(name, "1");
  absl::StrAppend(&text, "time_s,", absl::StrJoin(joints, ","), "\n", row("0", "0"));
  auto& source = *new drivers::Source(TempFolder().Write("moves.csv", text));
  source.command.assign(3, {1, -1, 1});
  return source;
}

std::unique_ptr<drivers::Link> Connect(const drivers::Protocol& protocol, const Words& options,
                                       drivers::Source& source) {
  std::vector<const char*> given;
  for (const std::string& option : options) given.push_back(option.c_str());
  return protocol.connect({given, protocol.option_keys}, source, drivers::Role::kDrive);
}

// One cycle of the servo loop, which sends before the safety layer has seen the readings.
void Cycle(drivers::Link& link, drivers::Alarm& alarm) {
  link.Receive(alarm);
  const std::vector commands(link.readings.positions.size(), kHolding);
  if (alarm.level == LANDFALL_ALARM_STOP) {
    link.SendStop(commands);
  } else {
    link.Send(commands);
  }
}

// The messages of one line: a JointState's names, positions, velocities and efforts, and then the
// numbers of an Imu and of a Twist. Spaces separate these lists, and commas their items.
class RosMessages {
 public:
  explicit RosMessages(std::string_view line) {
    Words lists = absl::StrSplit(line, ' ');
    lists.resize(1 + numbers_.size());
    names_ = absl::StrSplit(lists[0], ',', absl::SkipEmpty());
    for (std::string& name : names_) pointers_.push_back(name.data());
    for (size_t i = 0; i < numbers_.size(); ++i) {
      for (const std::string_view text : absl::StrSplit(lists[i + 1], ',')) {
        if (double value = 0; absl::SimpleAtod(text, &value)) numbers_[i].push_back(value);
      }
    }
  }

  void Deliver(FakeDds& dds) {
    dds.waiting.clear();
    Lend(pointers_, state_.name);
    Lend(numbers_[0], state_.position);
    Lend(numbers_[1], state_.velocity);
    Lend(numbers_[2], state_.effort);
    dds.waiting[&sensor_msgs_msg_dds__JointState__desc] = {&state_};
    if (const std::vector<double>& imu = numbers_[3]; imu.size() == 8) {
      imu_.orientation = {imu[0], imu[1], imu[2], imu[3]};
      imu_.angular_velocity = {imu[4], imu[5], imu[6]};
      imu_.orientation_covariance[0] = imu[7];
      dds.waiting[&sensor_msgs_msg_dds__Imu__desc] = {&imu_};
    }
    if (const std::vector<double>& twist = numbers_[4]; twist.size() == 3) {
      twist_.twist = {{twist[0], twist[1], 0}, {0, 0, twist[2]}};
      dds.waiting[&geometry_msgs_msg_dds__TwistStamped__desc] = {&twist_};
      dds.waiting[&geometry_msgs_msg_dds__Twist__desc] = {&twist_.twist};
    }
  }

 private:
  static void Lend(auto& items, auto& sequence) {
    sequence._buffer = items.data();
    sequence._length = static_cast<uint32_t>(items.size());
  }

  Words names_;
  std::vector<char*> pointers_;
  std::array<std::vector<double>, 5> numbers_;
  sensor_msgs_msg_dds__JointState_ state_{};
  sensor_msgs_msg_dds__Imu_ imu_{};
  geometry_msgs_msg_dds__TwistStamped_ twist_{};
};

// The first line has the driver's options.
Words RosSeeds() {
  const std::string messages =
      "\nb,j1,other 0.1,0.2,3 1,2,3 4,nan,6 0,0,0,1,1,2,3,0 0.5,0,1\nj1 0.3\nb nan 1  "
      "0,0,0,0,0,0,0,-1";
  return {
      "controller=c commands=effort joints=j1:a,b imu=/imu twist=/cmd_vel" + messages,
      "controller=c commands=position joints=b absent=a twist_stamped=t rate_hz=100" + messages};
}

bool AcceptsRos(std::string_view input) try {
  static drivers::Source& source = NewRobot({"a", "b"});
  const std::vector<std::string_view> lines = absl::StrSplit(input, '\n');
  FakeDds dds;
  dds.on_write = [](const void* sample) {
    const auto& values = static_cast<const std_msgs_msg_dds__Float64MultiArray_*>(sample)->data;
    for (const double value : std::span(values._buffer, values._length))
      CHECK(std::isfinite(value));
  };
  std::unique_ptr<drivers::Link> link;
  drivers::Alarm alarm{};
  for (size_t i = 1; i < lines.size(); ++i) {
    RosMessages messages(lines[i]);
    messages.Deliver(dds);
    if (link == nullptr) {
      link = Connect(drivers::Ros2Protocol(), absl::StrSplit(lines[0], ' '), source);
      link->Prepare();
    }
    Cycle(*link, alarm);
    for (const float position : link->readings.positions) CHECK(std::isfinite(position));
  }
  if (link != nullptr) link->Leave();
  return link != nullptr;
} catch (const drive::BadInput&) {
  return false;
}

// Two states, as the bytes of their structs. A CRC of 0 is made good, and any other stays.
template <typename Family>
Words LowStateSeeds() {
  typename Family::State state;
  std::memset(&state, 0, sizeof(state));
  state.imu_state.quaternion[0] = 1;
  state.wireless_remote[0] = 0x55;
  for (auto& motor : state.motor_state) motor.q = 0.75;
  const std::string bytes(reinterpret_cast<const char*>(&state), sizeof(state));
  return {bytes + bytes};
}

template <typename Family>
bool AcceptsLowStates(std::string_view input) try {
  static drivers::Source& source =
      NewRobot(std::is_same_v<Family, unitree::Go2> ? unitree::Go2Slots() : unitree::G1Slots(5));
  FakeDds dds;
  dds.on_write = [](const void* sample) {
    const auto& command = *static_cast<const Family::Command*>(sample);
    CHECK_EQ(command.crc, unitree::CrcOf(command));
    for (const auto& motor : command.motor_cmd) CHECK(std::isfinite(motor.q)) << motor.q;
  };
  std::unique_ptr<drivers::Link> link;
  drivers::Alarm alarm{};
  for (typename Family::State state; input.size() >= sizeof(state);
       input.remove_prefix(sizeof(state))) {
    input.copy(reinterpret_cast<char*>(&state), sizeof(state));
    if (state.crc == 0) state.crc = unitree::CrcOf(state);
    dds.waiting[&Family::kStateType] = {&state};
    if (link == nullptr) {
      // The link hears the first state twice, since it looks for the remote only once it is made.
      link = Connect(drivers::UnitreeProtocol(), {"controller=release"}, source);
      dds.waiting[&Family::kStateType] = {&state};
      link->Receive(alarm);
      link->Prepare();
    }
    Cycle(*link, alarm);
    for (const float value : link->readings.velocity_command) CHECK_LE(std::abs(value), 1);
  }
  return link != nullptr;
} catch (const drive::BadInput&) {
  return false;
}

}  // namespace

std::vector<Target> DdsTargets() {
  return {{"g1_state", LowStateSeeds<unitree::G1>, AcceptsLowStates<unitree::G1>},
          {"go2_state", LowStateSeeds<unitree::Go2>, AcceptsLowStates<unitree::Go2>},
          {"ros2", RosSeeds, AcceptsRos}};
}

}  // namespace landfall::fuzz
#else
std::vector<landfall::fuzz::Target> landfall::fuzz::DdsTargets() { return {}; }
#endif
