// The driver `unitree`, for the Go2 and the G1.
#include "runtime/drivers/base/link.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "common/csv/reader.h"
#include "runtime/drive/error.h"
#include "runtime/drive/stick.h"
#include "runtime/drive/timing.h"
#include "runtime/drivers/base/servos.h"
#include "runtime/drivers/dds/participant.h"
#include "runtime/drivers/unitree/dds/families.h"
#include "runtime/drivers/unitree/dds/switcher.h"
#include "runtime/drivers/unitree/wire.h"

namespace landfall::drivers {
namespace unitree {
namespace {

constexpr const char* kStateTopic = "rt/lowstate";
constexpr const char* kCommandTopic = "rt/lowcmd";
constexpr double kPeriodS = 0.002;
constexpr double kConnectS = 5;
constexpr double kLostRemoteS = 0.5;
// Long enough to hear a sender at 2 Hz, once it has been discovered.
constexpr double kListenS = 1;
// A button's press may last for only a few states, so none of those in a stall may be lost.
constexpr int kKeptStates = 32;

template <typename Family>
class UnitreeLink : public Link {
 public:
  UnitreeLink(std::unique_ptr<Participant> participant, const Options& options,
              const Source& source, Role role)
      : participant_(std::move(participant)),
        source_(source),
        controller_(options.Word("controller", {"refuse", "release", "absent"})),
        states_(participant_->Reader(Family::kStateType, kStateTopic,
                                     role == Role::kDrive ? kKeptStates : 1)) {
    if (!Await(kConnectS, [this] { return TakeState(); }))
      throw drive::BadInput(std::string(Family::kName) + " sends no valid state" + Hint());
    slots_ = BindSlots(Family::Slots(state_, options, source), source, Family::kName);
    std::memset(&command_, 0, sizeof(command_));
    Family::Begin(state_, command_);
    readings.positions = readings.velocities = readings.torques = std::vector<float>(slots_.size());
    ReadState();
    if (role == Role::kGuard) OpenWriter();
    if (std::is_same_v<Family, G1>)
      battery_ = participant_->Reader(unitree_hg_msg_dds__BmsState__desc, "rt/lf/bmsstate", 1);
  }

  [[nodiscard]] double period_s() const override { return kPeriodS; }
  [[nodiscard]] std::string SilenceHint() const override { return Hint(); }

  void Receive(Alarm& alarm) override {
    for (int taken = 0; taken < kKeptStates && TakeState(); ++taken) {
      ReadState();
      WatchRemote(alarm);
      for (size_t i = 0; i < slots_.size(); ++i)
        Family::WatchMotor(state_, slots_[i], source_.joints[i].name, alarm);
      WatchBattery(Family::ChargePercent(state_), alarm);
    }
    if (battery_ != 0)
      TakeEach<unitree_hg_msg_dds__BmsState_>(
          battery_, [&alarm](const auto& battery) { WatchBattery(battery.soc, alarm); });
    if (others_ != 0 && HasHeard(others_))
      alarm.Raise(LANDFALL_ALARM_STOP, "competitor", "another program sends on %s", kCommandTopic);
  }

  // The robot has a writer of the topic even when nothing commands it, so only samples count.
  void Prepare() override {
    others_ = participant_->Reader(Family::kCommandType, kCommandTopic, 1);
    if (controller_ != "absent") {
      if (readings.command_at_s == kNever)
        throw drive::BadInput(
            "the robot does not hear its remote, which has the stop button; "
            "switch the remote on");
      EnsureNoController(*participant_, [this](const std::string& name) { CheckRelease(name); });
    }
    // What a controller sent before its release does not count.
    HasHeard(others_);
    if (Await(kListenS, [this] { return HasHeard(others_); }))
      throw drive::BadInput(std::string("another program sends on ") + kCommandTopic +
                            "; end it first");
    OpenWriter();
  }

  void Send(std::span<const LandfallMotorCommand> commands) override {
    for (size_t i = 0; i < slots_.size(); ++i) {
      LandfallMotorCommand command = commands[i];
      // No field of the message limits the torque, so the target gives way.
      const float torque = TorqueOf(command, readings.positions[i], readings.velocities[i]);
      const float excess = std::abs(torque) - command.torque_limit;
      const float yielded = command.position - std::copysign(excess, torque) / command.kp;
      // The safety layer has not seen this reading yet, so it may be wild.
      if (excess > 0 && command.kp > 0 && std::isfinite(yielded)) {
        const LandfallJoint& joint = source_.joints[i];
        command.position = std::clamp(yielded, joint.lower_limit, joint.upper_limit);
      }
      // More damping than the maker's own programs use, or the policy did, may make a motor
      // vibrate.
      command.kd = std::min(command.kd, std::max(Family::kDamping, source_.joints[i].kd));
      SetMotor(i, command);
    }
    Publish();
  }

  void SendStop(std::span<const LandfallMotorCommand> /*commands*/) override {
    for (size_t i = 0; i < slots_.size(); ++i) SetMotor(i, {.kd = Family::kDamping});
    Publish();
  }

 private:
  [[nodiscard]] std::string Hint() const {
    return bad_states_ == 0 ? "" : "; its last " + std::to_string(bad_states_) + " had a wrong CRC";
  }

  void CheckRelease(const std::string& controller) {
    if (controller_ != "release")
      throw drive::BadInput(
          "the robot's own controller " + csv::Shown(controller) +
          " is running, and would fight the policy. Lay the robot down or hang "
          "it up, since it will go limp, and then give --option controller=release");
    for (int taken = 0; taken < kKeptStates && TakeState(); ++taken) ReadState();
    CheckBearsNoLoad(readings.torques, source_.joints);
  }

  void OpenWriter() {
    commands_ = participant_->Writer(Family::kCommandType, kCommandTopic);
    if (!Await(kConnectS, [this] { return HasReader(commands_); }))
      throw drive::BadInput(std::string(Family::kName) + " does not listen on " + kCommandTopic);
  }

  // The sample goes into a cleared struct of our own, since its padding counts in the CRC.
  bool TakeState() {
    for (int tries = 0; tries < kKeptStates; ++tries) {
      std::memset(&state_, 0, sizeof(state_));
      void* sample = &state_;
      dds_sample_info_t info;
      if (dds_take(states_, &sample, &info, 1, 1) < 1) break;
      if (!info.valid_data) continue;
      // Unitree's simulator, which has no controller either, leaves the CRC at 0.
      const bool is_exempt = state_.crc == 0 && controller_ == "absent";
      bad_states_ = is_exempt || CrcOf(state_) == state_.crc ? 0 : bad_states_ + 1;
      if (bad_states_ == 0) return true;
    }
    return false;
  }

  void ReadState() {
    for (size_t i = 0; i < slots_.size(); ++i) {
      const auto& motor = state_.motor_state[slots_[i]];
      readings.positions[i] = motor.q;
      readings.velocities[i] = motor.dq;
      readings.torques[i] = motor.tau_est;
    }
    std::ranges::copy(state_.imu_state.quaternion, readings.quaternion.begin());
    std::ranges::copy(state_.imu_state.gyroscope, readings.angular_velocity.begin());
    readings.joints_at_s = readings.imu_at_s = drive::Now();
  }

  void WatchRemote(Alarm& alarm) {
    const std::optional<Remote> remote = ReadRemote(state_.wireless_remote);
    if (!remote) {
      if (readings.command_at_s != kNever && drive::Now() - readings.command_at_s > kLostRemoteS)
        alarm.Raise(LANDFALL_ALARM_REST, "remote", "%s", "the robot no longer hears its remote");
      return;
    }
    for (size_t i = 0; source_.takes_velocity() && i < remote->sticks.size(); ++i)
      readings.velocity_command[i] = drive::StickToCommand(remote->sticks[i], source_.command[i]);
    readings.command_at_s = drive::Now();
    if (remote->asks_to_stop)
      alarm.Raise(LANDFALL_ALARM_STOP, "remote", "%s", "the remote's stop button was pressed");
    if (remote->asks_to_finish)
      alarm.Raise(LANDFALL_ALARM_FINISH, "remote", "%s", "the remote's start button was pressed");
  }

  void SetMotor(size_t joint, const LandfallMotorCommand& command) {
    auto& motor = command_.motor_cmd[slots_[joint]];
    motor.mode = 1;
    motor.q = command.position;
    motor.dq = command.velocity;
    motor.tau = command.torque;
    motor.kp = command.kp;
    motor.kd = command.kd;
  }

  void Publish() {
    command_.crc = CrcOf(command_);
    dds_write(commands_, &command_);
  }

  const std::unique_ptr<Participant> participant_;
  const Source& source_;
  const std::string controller_;
  const dds_entity_t states_;
  // These three are 0 until they are needed.
  dds_entity_t battery_ = 0;
  dds_entity_t others_ = 0;
  dds_entity_t commands_ = 0;
  std::vector<int> slots_;
  Family::State state_;
  Family::Command command_;
  // How many states in a row have had a wrong CRC.
  long bad_states_ = 0;
};

// The families share their topics' names, so the type of the state tells them apart.
std::unique_ptr<Link> Connect(const Options& options, Source& source, Role role) {
  for (LandfallJoint& joint : source.joints) joint.gravity_compensation = 0;
  auto participant = std::make_unique<Participant>(options, /*default_domain=*/0);
  std::string type;
  if (!Await(kConnectS, [&] { return !(type = participant->WrittenType(kStateTopic)).empty(); }))
    throw drive::BadInput(std::string("no robot sends ") + kStateTopic + " " +
                          participant->place());
  if (type == Go2::kStateType.m_typename)
    return std::make_unique<UnitreeLink<Go2>>(std::move(participant), options, source, role);
  if (type == G1::kStateType.m_typename)
    return std::make_unique<UnitreeLink<G1>>(std::move(participant), options, source, role);
  throw drive::BadInput("the robot is neither a Go2 nor a G1: its state is a " + csv::Shown(type));
}

}  // namespace
}  // namespace unitree

Protocol DriverProtocol() {
  return {{"interface", "domain", "controller", "variant", "pelvis"}, unitree::Connect};
}

}  // namespace landfall::drivers
