#include "runtime/drive/loop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "runtime/drive/driver.h"
#include "runtime/drive/error.h"
#include "runtime/drive/inputs.h"
#include "runtime/drive/operator.h"
#include "runtime/drive/progress.h"
#include "runtime/drive/signals.h"
#include "runtime/drive/trajectory.h"
#include "runtime/drive/watchdog.h"

namespace landfall::drive {
namespace {

// How long the loop goes on sending commands after a stop, counted in control periods.
constexpr double kStoppingS = 1;
// A wall-clock limit on that time, in case every write of the driver blocks.
constexpr double kStoppingTimeoutS = 3;
// In lockstep nobody stands by to support a robot that balances, so the run ends while it stands.
constexpr double kLockstepBalancingS = 3;
// This is below 50, the priority of a real-time kernel's interrupt threads, which deliver the
// robot's messages.
constexpr int kDefaultPriority = 40;

struct PhaseText {
  const char* name;
  const char* hint;
};

// Indexed by LandfallPhase.
constexpr std::array<PhaseText, 6> kPhases = {
    {{"checking the readings", ""},
     {"soft start", "; Ctrl-C brings the robot to rest"},
     {"running", "; Ctrl-C brings the robot to rest"},
     {"coming to rest", "; a second Ctrl-C stops the robot at once"},
     {"balancing", "; support the robot, then press Ctrl-C to release it"},
     {"stopping", ""}}};

std::vector<std::string> DriverOptions(const Options& options) {
  if (std::error_code missing; !std::filesystem::exists(options.source, missing))
    throw BadInput("the export or trajectory " + options.source + " does not exist");
  if (std::error_code missing; std::filesystem::equivalent(options.source, options.log, missing))
    throw BadInput("--log names the input " + options.source + "; give the log another path");
  std::vector<std::string> all = {"source=" + options.source};
  all.insert(all.end(), options.driver_options.begin(), options.driver_options.end());
  return all;
}

std::string CrashText(int signal) {
  return signal == kExited ? "the driver called exit()"
                           : std::string("a thread crashed: ") + strsignal(signal);
}

// The control loop of one drive. Its methods run on threads of RunWatched, one thread at a time.
// The thread that constructs it is the watchdog.
class Loop {
 public:
  explicit Loop(Options options) : options_(std::move(options)), watchdog_(pthread_self()) {}

  // Throws BadInput, but only with the motors off and the driver closed.
  void OpenRunAndClose() {
    try {
      Open();
      Run();
    } catch (const BadInput&) {
      Close();
      throw;
    } catch (const std::exception& exception) {
      Fail(Ending::kCrashed, exception.what());
      Run();
    }
    Close();
  }

  void Open() {
    driver_.Open(options_.driver, DriverOptions(options_));
    CatchSignals();
    commands_.resize(driver_.joints().size());
    OpenRuntime();
    outcome_.period_s = landfall_control_period_s(runtime_.get());
    outcome_.lockstep = driver_.robot().lockstep != 0;
    if (outcome_.lockstep &&
        std::abs(driver_.robot().control_period_s / outcome_.period_s - 1) > 1e-6)
      throw BadInput("the driver's control period is " +
                     std::to_string(driver_.robot().control_period_s) + " s, but the policy's is " +
                     std::to_string(outcome_.period_s) + " s; in lockstep they must be equal");
    seconds_ = options_.seconds > 0 ? options_.seconds
               : trajectory_        ? trajectory_->duration_s() + outcome_.period_s
                                    : driver_.robot().episode_s;
    inputs_ = std::make_unique<Inputs>(options_, runtime_.get(), driver_,
                                       trajectory_ ? &*trajectory_ : nullptr);
    operator_ = std::make_unique<Operator>(options_, runtime_.get(), progress_);
    RaisePriority();
    if (!options_.dry_run) driver_.Prepare();
    start_s_ = Now();
  }

  void Run() {
    if (has_failed() && !motors_on_) return;
    const double period_s = outcome_.period_s;
    double due = Now();
    for (double last = NAN; !is_over_; ++outcome_.steps) {
      if (!outcome_.lockstep) SleepUntil(due);
      const double began = Now();
      if (!std::isnan(last)) outcome_.periods.Add(began - last);
      last = began;
      HandleRequests();
      Cycle();
      NotePhase();
      const double ended = Now();
      outcome_.cycles.Add(ended - began);
      due += period_s;
      if (outcome_.lockstep || ended <= due) continue;
      // After an overrun the schedule restarts from now, so that the loop does not catch up in a
      // burst.
      ++outcome_.overruns;
      due = ended;
    }
    if (!motors_on_ && outcome_.safety_rule == "command" && !options_.command.empty())
      throw BadInput("--command: " + outcome_.message);
  }

  // Records the failure after the loop's previous thread has crashed or been abandoned.
  void NoteLostThread() {
    outcome_.has_lost_thread = true;
    if (Requested().crash != 0) Fail(Ending::kCrashed, CrashText(Requested().crash));
    driver_.NoteBlocked();
    Fail(Ending::kDriverFault, driver_.fault());
  }

  // Closes the driver before the log, because finishing the log may take a while.
  void Close() {
    driver_.Close();
    if (!driver_.fault().empty()) Fail(Ending::kDriverFault, driver_.fault());
    if (operator_ != nullptr) outcome_.mark = std::exchange(operator_, nullptr)->mark();
    if (runtime_ == nullptr) return;
    // After a crash the wait is short, because the log's thread may be the one that crashed.
    const WatchedCall closing(Requested().crash != 0 ? 2 : 600);
    const long lost = landfall_close(runtime_.release());
    std::ignore = closing.End();
    outcome_.lost_log_rows = lost;
    if (!outcome_.mark.empty())
      std::ofstream(options_.log, std::ios::app) << "# outcome: " << outcome_.mark << "\n";
    if (options_.dry_run) std::ofstream(options_.log, std::ios::app) << "# dry run\n";
  }

  Outcome Finish() {
    outcome_.has_lost_thread = outcome_.has_lost_thread || Requested().crash != 0;
    outcome_.warnings = progress_.Finish();
    return outcome_;
  }

 private:
  void OpenRuntime() {
    std::vector<LandfallJoint> joints(driver_.joints().begin(), driver_.joints().end());
    const LandfallDeclaration robot{driver_.robot().joints, driver_.robot().joint_count,
                                    driver_.robot().floating_base};
    std::vector<LandfallInput> recorded(options_.recorded.size());
    std::ranges::transform(options_.recorded, recorded.begin(), [](const auto& signal) {
      return LandfallInput{signal.first.c_str(), signal.second};
    });
    const LandfallOptions settings{
        .size = sizeof(settings),
        .limit_scale = options_.limit_scale,
        .soft_start_s = options_.soft_start_s,
        .log_path = options_.log.c_str(),
        .log_waits = driver_.robot().lockstep,
        .robot = IsExport(options_.source) ? &robot : nullptr,
        .dry_run = options_.dry_run ? 1 : 0,
        .allow_unverified = options_.allow_unverified || driver_.is_simulator() ? 1 : 0,
        .recorded = recorded.data(),
        .recorded_count = static_cast<int>(recorded.size())};
    std::array<char, 2048> error{};
    if (settings.robot != nullptr) {
      runtime_.reset(landfall_open(options_.source.c_str(), &settings, error.data(), error.size()));
    } else {
      // The trajectory's first row becomes the default pose, so that the soft start moves there.
      std::vector<float> first(joints.size());
      trajectory_.emplace(options_.source, joints, options_.limit_scale).At(0, first);
      if (settings.allow_unverified == 0 && !options_.dry_run)
        trajectory_->CheckLimitsAreKnown(joints);
      for (size_t i = 0; i < joints.size(); ++i) joints[i].default_position = first[i];
      runtime_.reset(landfall_open_joints(
          joints.data(), robot.joint_count, driver_.robot().control_period_s,
          driver_.robot().floating_base, &settings, error.data(), error.size()));
    }
    if (runtime_ == nullptr) throw BadInput(error.data());
    if (const std::string verdict = landfall_verdict(runtime_.get());
        !trajectory_ && verdict != "passed")
      progress_.Warn(("the gate's verdict on this policy is '" + verdict + "'").c_str());
    for (int i = 0; options_.limit_scale < 1 && i < robot.joint_count; ++i) {
      const LandfallJoint& joint = *landfall_joint(runtime_.get(), i);
      if (joint.mode == LANDFALL_MODE_ACTUATOR || std::isfinite(joint.speed_limit)) continue;
      progress_.Warn((std::string(joint.name) +
                      " has no speed limit for --limit-scale to lower, and other "
                      "joints may have none either; state them in robot.speed_limit")
                         .c_str());
      break;
    }
  }

  void RaisePriority() {
    // A loop in lockstep never sleeps, and would starve the rest of the machine.
    const int priority = options_.priority.value_or(outcome_.lockstep ? 0 : kDefaultPriority);
    if (priority == 0) return;
    const Realtime& granted = outcome_.realtime = AskForRealtime(priority, watchdog_);
    if (granted.has_priority && granted.has_locked_memory) return;
    if (options_.priority) throw BadInput("--priority: " + granted.text);
    progress_.Warn(granted.text.c_str());
  }

  [[nodiscard]] bool has_failed() const {
    return outcome_.ending != Ending::kNone && !outcome_.ended_well();
  }

  void End(Ending ending) {
    if (outcome_.ending == Ending::kNone) {
      outcome_.ending = ending;
      outcome_.message = outcome_.EndingName();
    }
    landfall_finish(runtime_.get());
  }

  // Only the first failure is kept. It replaces a normal ending.
  void NoteFailure(Ending ending, std::string_view message, std::string_view safety_rule = "") {
    if (has_failed()) return;
    outcome_.ending = ending;
    outcome_.safety_rule = safety_rule;
    outcome_.message = message;
  }

  void Fail(Ending ending, std::string_view message) {
    if (runtime_ != nullptr) landfall_stop(runtime_.get());
    NoteFailure(ending, message);
  }

  void HandleRequests() {
    const Requests& requests = Requested();
    if (requests.crash != 0) Fail(Ending::kCrashed, CrashText(requests.crash));
    operator_->Poll(outcome_.period_s, landfall_phase(runtime_.get()) == LANDFALL_PHASE_RUNNING);
    if (operator_->is_lost())
      landfall_raise(runtime_.get(), 0, "late_input",
                     options_.correct.empty() ? "the device of --steer is gone"
                                              : "the device of --correct is gone");
    if (requests.finish || operator_->wants_finish()) End(Ending::kInterrupted);
    if (requests.interrupts >= interrupts_to_stop_ || operator_->wants_stop()) {
      End(Ending::kInterrupted);
      landfall_stop(runtime_.get());
    }
    if (seconds_ > 0 && outcome_.running_s > seconds_ - outcome_.period_s / 2)
      End(Ending::kFinished);
  }

  void HandleAlarm() {
    const LandfallAlarm* alarm = driver_.robot().alarm;
    if (alarm == nullptr || alarm->level == LANDFALL_ALARM_NONE) return;
    if (alarm->level == LANDFALL_ALARM_FINISH) return End(Ending::kInterrupted);
    landfall_raise(runtime_.get(), alarm->level == LANDFALL_ALARM_REST ? 0 : 1, alarm->rule,
                   alarm->message);
  }

  void NotePhase() {
    const LandfallPhase phase = landfall_phase(runtime_.get());
    if (phase != phase_) {
      phase_s_ = 0;
      phase_began_s_ = Now();
    }
    if (phase != phase_ && phase == LANDFALL_PHASE_BALANCING && !outcome_.lockstep) {
      interrupts_to_stop_ = Requested().interrupts + 1;
      progress_.Say(
          "the robot would fall without power; support it, then press Ctrl-C to release it");
    }
    phase_ = phase;
    phase_s_ += outcome_.period_s;
    if (phase == LANDFALL_PHASE_RUNNING) outcome_.running_s += outcome_.period_s;
    // If the first readings were bad, no motor was ever on, and the loop can end at once.
    is_over_ =
        phase == LANDFALL_PHASE_STOPPED
            ? !motors_on_ || phase_s_ >= kStoppingS || Now() - phase_began_s_ > kStoppingTimeoutS
            : phase == LANDFALL_PHASE_BALANCING && outcome_.lockstep &&
                  phase_s_ >= kLockstepBalancingS;
    progress_.Set(kPhases[phase].name, kPhases[phase].hint, outcome_.running_s, seconds_);
  }

  void Cycle() {
    const bool has_received = driver_.Receive();
    const double time_s = outcome_.lockstep
                              ? static_cast<double>(outcome_.steps) * outcome_.period_s
                              : Now() - start_s_;
    inputs_->Set(time_s, outcome_.running_s, operator_->command());
    HandleAlarm();
    if (!driver_.fault().empty()) Fail(Ending::kDriverFault, driver_.fault());
    if (!has_received)
      Fail(Ending::kDriverFault, "the driver could not receive the robot's readings");
    if (const std::span<const float> action = operator_->correction(); !action.empty())
      landfall_correct(runtime_.get(), action.data(), static_cast<int>(action.size()));
    const double before = Now();
    landfall_step(runtime_.get(), time_s, commands_.data());
    const LandfallPhase phase = landfall_phase(runtime_.get());
    if (phase == LANDFALL_PHASE_RUNNING) outcome_.step_calls.Add(Now() - before);
    motors_on_ =
        motors_on_ || (phase != LANDFALL_PHASE_CHECKING && phase != LANDFALL_PHASE_STOPPED);
    const bool has_written =
        driver_.Write(motors_on_ && !options_.dry_run ? commands_.data() : nullptr);
    if (const char* warning = landfall_warning(runtime_.get()); warning[0] != 0)
      progress_.Warn(warning);
    // "finished" and "requested" are not failures: they follow from this loop's own requests.
    if (const std::string_view reason = landfall_stop_reason(runtime_.get());
        !reason.empty() && reason != "finished" && reason != "requested")
      NoteFailure(Ending::kSafetyRule, landfall_stop_message(runtime_.get()), reason);
    if (!has_written)
      Fail(Ending::kDriverFault, driver_.fault().empty()
                                     ? "the driver could not write the motor commands"
                                     : driver_.fault());
  }

  const Options options_;
  const pthread_t watchdog_;
  Progress progress_;
  Driver driver_;
  std::optional<Trajectory> trajectory_;
  std::unique_ptr<LandfallRuntime, decltype(&landfall_close)> runtime_{nullptr, landfall_close};
  std::unique_ptr<Inputs> inputs_;
  std::unique_ptr<Operator> operator_;
  std::vector<LandfallMotorCommand> commands_;
  double seconds_ = 0;
  double start_s_ = 0;
  LandfallPhase phase_ = LANDFALL_PHASE_CHECKING;
  // The time spent in `phase_`, counted in control periods, and the clock time at which it began.
  double phase_s_ = 0;
  double phase_began_s_ = 0;
  int interrupts_to_stop_ = 2;
  bool motors_on_ = false;
  bool is_over_ = false;
  Outcome outcome_;
};

}  // namespace

std::string Outcome::EndingName() const {
  switch (ending) {
    case Ending::kNone:
      break;
    case Ending::kFinished:
      return "finished";
    case Ending::kInterrupted:
      return "interrupted";
    case Ending::kDriverFault:
      return "driver";
    case Ending::kCrashed:
      return "crashed";
    case Ending::kSafetyRule:
      return safety_rule;
  }
  return "";
}

Outcome Drive(const Options& options) {
  // An abandoned thread keeps its reference to the loop, and with it the buffers that its blocked
  // call may still write to.
  const auto loop = std::make_shared<Loop>(options);
  CatchSignals();
  const struct Driving {
    ~Driving() { AllowExit(); }
  } driving;
  // If a thread crashes or is abandoned, a new one stops the robot, and another closes the driver.
  if (!RunWatched([loop] { loop->OpenRunAndClose(); })) {
    loop->NoteLostThread();
    RunWatched([loop] { loop->Run(); });
    if (!RunWatched([loop] { loop->Close(); })) RunWatched([loop] { loop->Close(); });
  }
  return loop->Finish();
}

}  // namespace landfall::drive
