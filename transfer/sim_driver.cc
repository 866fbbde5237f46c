#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "landfall/driver.h"
#include "runtime/joint.h"
#include "sim/engine/bullet/differences.h"
#include "task/environment/environment.h"
#include "task/rollout/evaluation_runner.h"
#include "task/rollout/robot_sensors.h"
#include "transfer/eval/scenario.h"
#include "transfer/export/export.h"

namespace landfall::transfer {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Mode = policy::JointSpec::Mode;

struct Settings {
  fs::path experiment;
  std::vector<std::string> overrides;
  sim::EngineKind engine = sim::EngineKind::kMujoco;
  bool lockstep = false;
  uint32_t seed = 0;
};

absl::StatusOr<Settings> ReadSettings(std::span<const char* const> options) {
  Settings settings;
  std::error_code missing;
  for (const std::string_view option : options) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(option, absl::MaxSplits('=', 1));
    const auto& [key, value] = parts;
    if (key == "source") {
      const fs::path folder = fs::path(value).extension() == ".landfall"
                                  ? fs::path(value).parent_path()
                                  : fs::path(value);
      if (fs::exists(folder / kSimulationFolder, missing))
        settings.experiment = folder / kSimulationFolder / "experiment.yaml";
    } else if (key == "experiment") {
      settings.experiment =
          fs::is_directory(value, missing) ? fs::path(value) / "experiment.yaml" : fs::path(value);
    } else if (option.starts_with("set=safety")) {
      return absl::InvalidArgumentError(
          "safety limits cannot be set with --option, because the export carries them; give them "
          "to `landfall export --set`");
    } else if (key == "set") {
      settings.overrides.push_back(value);
    } else if (option == "engine=mujoco" || option == "engine=bullet") {
      settings.engine = value == "bullet" ? sim::EngineKind::kBullet : sim::EngineKind::kMujoco;
    } else if (option == "clock=real" || option == "clock=lockstep") {
      settings.lockstep = value == "lockstep";
    } else if (key != "seed" || !absl::SimpleAtoi(value, &settings.seed)) {
      return absl::InvalidArgumentError("--option " + Quoted(option) +
                                        " is none of experiment=FILE, engine=mujoco|bullet, "
                                        "clock=real|lockstep, seed=N and set=KEY=VALUE");
    }
  }
  if (settings.experiment.empty())
    return absl::InvalidArgumentError(
        "the simulated robot needs a folder from `landfall export`, so export a run first; for a "
        "trajectory, name its rig with --option experiment=FILE");
  return settings;
}

// The driver `sim`: one endless episode of an experiment, with its randomizers, delays and sensor
// noise.
class SimulatedRobot {
 public:
  SimulatedRobot(const Scenario& scenario, const Settings& settings)
      : environment_(scenario.task, settings.engine),
        state_(environment_.state_bytes()),
        outputs_(scenario.task->world.robot.Outputs()),
        lockstep_(settings.lockstep),
        commands_(outputs_.size()),
        targets_(outputs_.size()) {
    environment_.Reset(state_,
                       {.random = Random(settings.seed).Fork(Purpose::kEvaluationEpisode).Fork(0),
                        .step_limit = std::numeric_limits<int>::max(),
                        .audited = true},
                       scenario.version.conditions());
    const sim::ServoSettings servo = environment_.simulator().physics().servo();
    for (size_t i = 0; i < outputs_.size(); ++i) {
      joints_.push_back(runtime::ToC(outputs_[i]));
      const auto error = [](double drawn, double nominal) {
        return nominal > 0 ? drawn / nominal : 1;
      };
      servos_.push_back({error(servo.kp[i], outputs_[i].kp), error(servo.kd[i], outputs_[i].kd),
                         servo.torque_limit[i]});
    }
  }

  [[nodiscard]] LandfallRobot Describe() const {
    const task::Task& task = environment_.task();
    const bool floats = task.world.robot.floats();
    return {joints_.data(),        static_cast<int>(joints_.size()),
            task.world.period_s(), floats ? 1 : 0,
            lockstep_ ? 1 : 0,     task.experiment().episode().length_s()};
  }

  // In real time, the physics catches up with the clock under the last commands.
  bool Receive() {
    if (lockstep_ || !start_) return !has_diverged_;
    const double due = std::chrono::duration<double>(Clock::now() - *start_).count() /
                       environment_.task().world.period_s();
    while (!has_diverged_ && steps_ < std::lround(due)) Step();
    return !has_diverged_;
  }

  bool Read(std::string_view signal, std::span<float> values) {
    return rollout::ReadSensor(environment_, signal, values);
  }

  bool Write(const LandfallMotorCommand* commands) {
    if (commands != nullptr) {
      std::copy_n(commands, commands_.size(), commands_.begin());
    } else if (!is_off_) {
      SwitchOff();
    }
    is_off_ = commands == nullptr;
    if (!start_) start_ = Clock::now();
    if (lockstep_ && !has_diverged_) Step();
    return !has_diverged_;
  }

 private:
  // One servo as this episode drew it: its actual gains over the commanded gains, and its torque
  // limit.
  struct Servo {
    double kp_scale;
    double kd_scale;
    double torque_limit;
  };

  // An arm that holds its own weight has brakes. Any other joint goes limp.
  void SwitchOff() {
    const std::vector<double>& positions = environment_.simulator().readings().encoder_position;
    for (size_t i = 0; i < commands_.size(); ++i) {
      const policy::JointSpec& joint = outputs_[i];
      commands_[i] = {};
      if (joint.compensates_gravity && joint.mode == Mode::kPosition)
        commands_[i] = {
            static_cast<float>(positions[i]), 0, 0, joint.kp, joint.kd, joint.torque_limit};
    }
  }

  void Step() {
    // A person would hold a balancing robot while its readings are checked, so the physics waits.
    constexpr double kHeldS = 0.1;
    const task::Task& task = environment_.task();
    if (is_off_ && task.experiment().robot().balances() &&
        static_cast<double>(steps_) * task.world.period_s() < kHeldS) {
      ++steps_;
      return;
    }
    const sim::MutablePhysics physics = environment_.simulator().physics();
    const sim::ServoSettings servo = physics.servo();
    const std::span<const double> gravity = physics.slots.servo.GravityTorques(state_);
    for (size_t i = 0; i < commands_.size(); ++i) {
      const LandfallMotorCommand& command = commands_[i];
      const Mode mode = outputs_[i].mode;
      targets_[i] = mode == Mode::kPosition   ? command.position
                    : mode == Mode::kVelocity ? command.velocity
                                              : command.torque;
      if (mode == Mode::kControl) continue;
      const sim::Readings& readings = environment_.simulator().readings();
      if (mode == Mode::kTorque)
        targets_[i] -= static_cast<float>(command.kd * readings.joint_velocity[i]);
      // With no stiffness the commanded position has no meaning, so the interpolator must not
      // follow it.
      if (mode == Mode::kPosition && command.kp == 0)
        targets_[i] = static_cast<float>(readings.encoder_position[i]);
      servo.kp[i] = command.kp * servos_[i].kp_scale;
      servo.kd[i] = command.kd * servos_[i].kd_scale;
      servo.torque_limit[i] =
          std::min(servos_[i].torque_limit,
                   command.torque_limit + (gravity.empty() ? 0 : std::abs(gravity[i])));
    }
    has_diverged_ = environment_.Drive(state_, targets_, sim::TargetSource::kSafetyLayer).outcome ==
                    StepOutcome::kDiverged;
    ++steps_;
  }

  task::Environment environment_;
  std::vector<std::byte> state_;
  std::vector<policy::JointSpec> outputs_;
  bool lockstep_;
  std::vector<LandfallJoint> joints_;
  std::vector<Servo> servos_;
  std::vector<LandfallMotorCommand> commands_;
  std::vector<float> targets_;
  // The time of the first Write.
  std::optional<Clock::time_point> start_;
  long steps_ = 0;
  bool is_off_ = false;
  bool has_diverged_ = false;
};

absl::StatusOr<SimulatedRobot*> Open(std::span<const char* const> options) {
  ABSL_ASSIGN_OR_RETURN(const Settings settings, ReadSettings(options));
  ABSL_ASSIGN_OR_RETURN(const Scenario scenario,
                        LoadScenario(settings.experiment, settings.overrides));
  ABSL_RETURN_IF_ERROR(rollout::CheckEngine(*scenario.task, settings.engine));
  if (settings.engine == sim::EngineKind::kBullet) {
    for (const std::string& difference : sim::bullet::Differences(scenario.task->world))
      std::fprintf(stderr, "in Bullet: %s\n", difference.c_str());
  }
  try {
    return new SimulatedRobot(scenario, settings);
  } catch (const sim::MujocoError& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

SimulatedRobot& Robot(void* self) { return *static_cast<SimulatedRobot*>(self); }

constexpr LandfallDriver kDriver = {
    .version = LANDFALL_DRIVER_VERSION,
    .open = [](const char* const* options, int count, LandfallRobot* robot, char* error,
               size_t error_size) -> void* {
      const absl::StatusOr<SimulatedRobot*> opened = Open(std::span(options, count));
      if (opened.ok()) *robot = (*opened)->Describe();
      std::snprintf(error, error_size, "%s", std::string(opened.status().message()).c_str());
      return opened.value_or(nullptr);
    },
    .receive = [](void* self) { return Robot(self).Receive() ? 0 : -1; },
    .read =
        [](void* self, const char* signal, float* values, int size, double* age_s) {
          *age_s = 0;
          return Robot(self).Read(signal, std::span(values, size)) ? 0 : -1;
        },
    .write =
        [](void* self, const LandfallMotorCommand* commands) {
          return Robot(self).Write(commands) ? 0 : -1;
        },
    .close = [](void* self) { delete &Robot(self); },
};

}  // namespace
}  // namespace landfall::transfer

const LandfallDriver* landfall_driver() { return &landfall::transfer::kDriver; }
