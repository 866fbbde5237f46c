// The driver `ros2`, for a robot behind a forward controller of ros2_control.
#include "runtime/drivers/base/link.h"

#include <algorithm>
#include <cstdlib>

#include "generated/ros2.h"
#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"
#include "runtime/drivers/dds/participant.h"
#include "runtime/drivers/ros2/joints.h"

namespace landfall::drivers {
namespace ros2 {
namespace {

using drive::BadInput;
using drive::Now;

constexpr double kConnectS = 10;
constexpr double kListenS = 1;
constexpr int kKeptStates = 32;
// Efforts that were computed from older readings than this would push a joint without end.
constexpr double kOldestReadingS = 0.03;

std::string DdsTopic(const std::string& topic) {
  return (topic.starts_with('/') ? "rt" : "rt/") + topic;
}

int DefaultDomain() {
  const char* const set = std::getenv("ROS_DOMAIN_ID");
  return set != nullptr && *set != 0 ? ParseInteger("domain, from ROS_DOMAIN_ID", set, 0, 232) : 0;
}

template <typename Sequence>
auto ItemsOf(const Sequence& sequence) {
  return std::span(sequence._buffer, sequence._length);
}

template <typename... Values>
std::array<float, sizeof...(Values)> Floats(Values... values) {
  return {static_cast<float>(values)...};
}

class RosLink : public Link {
 public:
  RosLink(const Options& options, const Source& source, Role role)
      : joints_(options, source, readings),
        period_s_(1 / options.Number("rate_hz", 500, 10, 2000)),
        command_topic_(options.Required("controller", "NAME, the forward controller's name") +
                       "/commands"),
        participant_(options, DefaultDomain()),
        has_stamped_twist_(options.Find("twist_stamped").has_value()) {
    if (has_stamped_twist_ && options.Find("twist"))
      throw BadInput("give only one of the options twist and twist_stamped");
    const std::string states = options.Find("joint_states").value_or("/joint_states");
    states_ =
        participant_.Reader(sensor_msgs_msg_dds__JointState__desc, DdsTopic(states), kKeptStates);
    if (!Hears(readings.joints_at_s))
      throw BadInput("no JointState on " + states + " has a position of " + joints_.stalest() +
                     ", " + participant_.place());
    if (role == Role::kGuard) {
      OpenWriter();
      return;
    }
    Subscribe(options.Find("imu"), sensor_msgs_msg_dds__Imu__desc, imu_, readings.imu_at_s);
    Subscribe(options.Find(has_stamped_twist_ ? "twist_stamped" : "twist"),
              has_stamped_twist_ ? geometry_msgs_msg_dds__TwistStamped__desc
                                 : geometry_msgs_msg_dds__Twist__desc,
              twist_, readings.command_at_s);
  }

  [[nodiscard]] double period_s() const override { return period_s_; }
  [[nodiscard]] std::string SilenceHint() const override {
    return "; the oldest position is that of " + joints_.stalest();
  }

  void Receive(Alarm& alarm) override {
    TakeReadings();
    has_rival_ = has_rival_ || (others_ != 0 && HasHeard(others_));
    if (has_rival_)
      alarm.Raise(LANDFALL_ALARM_STOP, "competitor", "another node publishes on %s",
                  command_topic_.c_str());
    if (others_ != 0 && !HasReader(commands_))
      alarm.Raise(LANDFALL_ALARM_STOP, "link", "the controller has left %s",
                  command_topic_.c_str());
    if (joints_.stuck() != nullptr)
      alarm.Raise(LANDFALL_ALARM_STOP, "link", "%s does not follow; is the controller active?",
                  joints_.stuck());
    if (joints_.moved_absent() != nullptr)
      alarm.Raise(LANDFALL_ALARM_STOP, "link", "%s has to move, but it is named in --option absent",
                  joints_.moved_absent());
  }

  void Prepare() override {
    OpenWriter();
    others_ =
        participant_.Reader(std_msgs_msg_dds__Float64MultiArray__desc, DdsTopic(command_topic_), 1);
    if (Await(kListenS, [this] { return HasHeard(others_); }))
      throw BadInput("another node publishes on " + command_topic_ + "; end it first");
  }

  void Send(std::span<const LandfallMotorCommand> commands) override {
    values_ = joints_.Values(commands, Now());
    Publish();
  }

  void SendStop(std::span<const LandfallMotorCommand> commands) override {
    values_ = joints_.Values(commands, Now());
    if (Now() - readings.joints_at_s > kOldestReadingS) LetGo();
    Publish();
  }

  // The controller repeats its last message for ever.
  void Leave() override {
    LetGo();
    Publish();
    dds_wait_for_acks(commands_, DDS_MSECS(200));
  }

 private:
  bool Hears(const double& heard_at_s) {
    return Await(kConnectS, [&] {
      TakeReadings();
      return heard_at_s != kNever;
    });
  }

  void Subscribe(const std::optional<std::string>& topic, const dds_topic_descriptor_t& type,
                 dds_entity_t& reader, const double& heard_at_s) {
    if (!topic) return;
    reader = participant_.Reader(type, DdsTopic(*topic), 1);
    if (!Hears(heard_at_s))
      throw BadInput(std::string("no usable ") + type.m_typename + " comes on " + *topic);
  }

  void OpenWriter() {
    commands_ =
        participant_.Writer(std_msgs_msg_dds__Float64MultiArray__desc, DdsTopic(command_topic_));
    if (!Await(kConnectS, [this] { return HasReader(commands_); }))
      throw BadInput("no controller subscribes to " + command_topic_);
  }

  void TakeReadings() {
    TakeEach<sensor_msgs_msg_dds__JointState_>(states_, [this](const auto& state) {
      joints_.Take({ItemsOf(state.name), ItemsOf(state.position), ItemsOf(state.velocity),
                    ItemsOf(state.effort)},
                   Now());
    });
    TakeEach<sensor_msgs_msg_dds__Imu_>(imu_, [this](const auto& imu) {
      // A covariance that starts with -1 marks its value as absent.
      if (imu.orientation_covariance[0] == -1 || imu.angular_velocity_covariance[0] == -1) return;
      const auto [x, y, z, w] = imu.orientation;
      readings.quaternion = Floats(w, x, y, z);
      readings.angular_velocity =
          Floats(imu.angular_velocity.x, imu.angular_velocity.y, imu.angular_velocity.z);
      readings.imu_at_s = Now();
    });
    const auto take_twist = [this](const geometry_msgs_msg_dds__Twist_& twist) {
      readings.velocity_command = Floats(twist.linear.x, twist.linear.y, twist.angular.z);
      readings.command_at_s = Now();
    };
    if (has_stamped_twist_) {
      TakeEach<geometry_msgs_msg_dds__TwistStamped_>(
          twist_, [&](const auto& stamped) { take_twist(stamped.twist); });
    } else {
      TakeEach<geometry_msgs_msg_dds__Twist_>(twist_, take_twist);
    }
  }

  void LetGo() {
    if (!joints_.sends_positions()) std::ranges::fill(values_, 0);
  }

  void Publish() {
    // Positions from two senders would make the robot jump between them.
    if (has_rival_ && joints_.sends_positions()) return;
    const auto size = static_cast<uint32_t>(values_.size());
    const std_msgs_msg_dds__Float64MultiArray_ message{.data = {size, size, values_.data()}};
    dds_write(commands_, &message);
  }

  Joints joints_;
  const double period_s_;
  const std::string command_topic_;
  Participant participant_;
  const bool has_stamped_twist_;
  // An entity of 0 is one that does not exist, and nothing can be taken from it.
  dds_entity_t states_ = 0;
  dds_entity_t imu_ = 0;
  dds_entity_t twist_ = 0;
  dds_entity_t others_ = 0;
  dds_entity_t commands_ = 0;
  std::span<double> values_;
  bool has_rival_ = false;
};

std::unique_ptr<Link> Connect(const Options& options, Source& source, Role role) {
  return std::make_unique<RosLink>(options, source, role);
}

}  // namespace
}  // namespace ros2

Protocol DriverProtocol() {
  return {{"interface", "domain", "controller", "joints", "commands", "absent",
           "gravity_compensation", "joint_states", "imu", "twist", "twist_stamped", "rate_hz"},
          ros2::Connect};
}

}  // namespace landfall::drivers
