#include "runtime/drive/loop.h"

#include <sched.h>
#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>

#include "runtime/drive/driver.h"
#include "runtime/drive/error.h"
#include "runtime/drive/progress.h"
#include "runtime/drive/trajectory.h"

namespace landfall::drive {
namespace {

constexpr double kStoppingS = 1;

bool IsExport(const std::filesystem::path& source) {
  std::error_code missing;
  return std::filesystem::is_directory(source, missing) || source.extension() == ".landfall";
}

std::vector<std::string> DriverOptions(const Options& options) {
  if (std::error_code missing; !std::filesystem::exists(options.source, missing))
    throw BadInput("there is no " + options.source);
  if (std::error_code missing; std::filesystem::equivalent(options.source, options.log, missing))
    throw BadInput("--log would take the place of " + options.source);
  std::vector<std::string> all = {"source=" + options.source};
  all.insert(all.end(), options.driver_options.begin(), options.driver_options.end());
  return all;
}

// Call it after the other threads have started, which would inherit the priority.
void RaisePriority(int priority) {
  const sched_param parameter{.sched_priority = priority};
  if (sched_setscheduler(0, SCHED_FIFO, &parameter) != 0 || mlockall(MCL_CURRENT) != 0)
    throw BadInput(std::string("--priority: ") + std::strerror(errno) +
                   "; it needs the limits rtprio and memlock");
}

class Loop {
 public:
  explicit Loop(const Options& options)
      : options_(options),
        driver_(options.driver, DriverOptions(options)),
        commands_(driver_.joints().size()) {
    Open();
    outcome_.period_s = landfall_control_period_s(runtime_.get());
    outcome_.lockstep = driver_.robot().lockstep != 0;
    if (outcome_.lockstep &&
        std::abs(driver_.robot().control_period_s / outcome_.period_s - 1) > 1e-6)
      throw BadInput("the robot steps by " + std::to_string(driver_.robot().control_period_s) +
                     " s, and the policy by " + std::to_string(outcome_.period_s));
    seconds_ = options.seconds > 0 ? options.seconds
               : trajectory_       ? trajectory_->duration_s() + outcome_.period_s
                                   : driver_.robot().episode_s;
    FindInputs();
    if (options.priority > 0) RaisePriority(options.priority);
  }

  Outcome Run(const std::atomic<bool>& interrupted) && {
    const double period_s = outcome_.period_s;
    const double start = Now();
    double due = start;
    double last = start;
    for (double stopping_s = 0; stopping_s < kStoppingS; ++outcome_.steps) {
      if (!outcome_.lockstep) SleepUntil(due);
      const double began = Now();
      if (outcome_.steps > 0) outcome_.periods.Add(began - last);
      last = began;
      if (interrupted) End("interrupted", "interrupted");
      if (seconds_ > 0 && outcome_.running_s > seconds_ - period_s / 2) End("finished", "finished");

      const LandfallState state =
          Cycle(outcome_.lockstep ? static_cast<double>(outcome_.steps) * period_s : began - start);
      if (state == LANDFALL_STATE_RUNNING) outcome_.running_s += period_s;
      // If the first readings were bad, no motor was ever on.
      if (state == LANDFALL_STATE_STOPPED) stopping_s += is_on_ ? period_s : kStoppingS;
      progress_.Set(state == LANDFALL_STATE_STOPPED   ? "stopping"
                    : state == LANDFALL_STATE_RUNNING ? "running"
                                                      : "soft start",
                    outcome_.running_s, seconds_);
      const double ended = Now();
      outcome_.cycles.Add(ended - began);
      due += period_s;
      if (outcome_.lockstep || ended <= due) continue;
      // It does not catch up in a burst.
      ++outcome_.overruns;
      due = ended;
    }
    outcome_.lost_log_rows = landfall_close(runtime_.release());
    // So that nobody fits a model to targets that no motor followed.
    if (options_.dry_run) std::ofstream(options_.log, std::ios::app) << "# dry run\n";
    return outcome_;
  }

 private:
  struct Input {
    const char* name;
    std::vector<float> values;
    enum class Source : uint8_t { kRobot, kFixed, kTrajectory } source = Source::kRobot;
  };

  void Open() {
    std::vector<LandfallJoint> joints(driver_.joints().begin(), driver_.joints().end());
    std::vector<const char*> names(joints.size());
    std::ranges::transform(joints, names.begin(), &LandfallJoint::name);
    const LandfallOptions settings{
        sizeof(settings),        names.data(),          static_cast<int>(names.size()),
        options_.limit_scale,    options_.soft_start_s, options_.log.c_str(),
        driver_.robot().lockstep};
    std::array<char, 2048> error{};
    if (IsExport(options_.source)) {
      runtime_.reset(landfall_open(options_.source.c_str(), &settings, error.data(), error.size()));
    } else {
      // The soft start leads to the first row.
      std::vector<float> first(joints.size());
      trajectory_.emplace(options_.source, joints, options_.limit_scale).At(0, first);
      for (size_t i = 0; i < joints.size(); ++i) joints[i].default_position = first[i];
      runtime_.reset(landfall_open_joints(
          joints.data(), settings.joint_count, driver_.robot().control_period_s,
          driver_.robot().floating_base, &settings, error.data(), error.size()));
    }
    if (runtime_ == nullptr) throw BadInput(error.data());
    if (const std::string verdict = landfall_verdict(runtime_.get());
        !trajectory_ && verdict != "passed")
      std::cerr << "warning: the gate's verdict on this policy is '" << verdict << "'\n";
    for (int i = 0; options_.limit_scale < 1 && i < settings.joint_count; ++i) {
      const LandfallJoint& joint = *landfall_joint(runtime_.get(), i);
      if (joint.mode == LANDFALL_MODE_ACTUATOR || std::isfinite(joint.speed_limit)) continue;
      std::cerr << "warning: " << joint.name << " has no speed limit for --limit-scale to lower\n";
      break;
    }
  }

  void FindInputs() {
    if (!driver_.Receive()) throw BadInput(options_.driver + " receives nothing from the robot");
    bool takes_command = false;
    for (int i = 0; i < landfall_input_count(runtime_.get()); ++i) {
      const LandfallInput& wanted = *landfall_input(runtime_.get(), i);
      const std::string name = wanted.name;
      const std::string form = std::to_string(wanted.size) + " values (" + wanted.frame + ")";
      Input input{wanted.name, std::vector<float>(wanted.size)};
      if (double age_s = 0; trajectory_ && name == "joint_target") {
        input.source = Input::Source::kTrajectory;
      } else if (name == "command" && !options_.command.empty()) {
        if (options_.command.size() != input.values.size())
          throw BadInput("--command takes " + form);
        input = {wanted.name, options_.command, Input::Source::kFixed};
        takes_command = true;
      } else if (!driver_.Read(wanted.name, input.values, age_s)) {
        if (wanted.required == 0) continue;
        std::string message = options_.driver;
        throw BadInput(message.append(" does not supply ")
                           .append(name)
                           .append(", of ")
                           .append(form)
                           .append(name == "command" ? "; give --command" : ""));
      }
      inputs_.push_back(std::move(input));
    }
    if (!options_.command.empty() && !takes_command)
      throw BadInput("--command: " + options_.source + " takes none");
  }

  // The first ending stays.
  void End(const char* ending, const char* message) {
    if (!outcome_.ending.empty()) return;
    outcome_.ending = ending;
    outcome_.message = message;
    landfall_stop(runtime_.get());
  }

  LandfallState Cycle(double time_s) {
    if (!driver_.Receive()) End("driver", "the driver could not receive");
    for (Input& input : inputs_) {
      double age_s = 0;
      if (trajectory_ && input.source == Input::Source::kTrajectory)
        trajectory_->At(outcome_.running_s, input.values);
      // A reading that fails grows old, and the watchdog decides.
      if (input.source == Input::Source::kRobot && !driver_.Read(input.name, input.values, age_s))
        continue;
      landfall_set_input(runtime_.get(), input.name, input.values.data(),
                         static_cast<int>(input.values.size()), time_s - age_s);
    }
    const double before = Now();
    const LandfallState state = landfall_step(runtime_.get(), time_s, commands_.data());
    if (state == LANDFALL_STATE_RUNNING) outcome_.steps_alone.Add(Now() - before);
    is_on_ = is_on_ || state != LANDFALL_STATE_STOPPED;
    if (!driver_.Write(is_on_ && !options_.dry_run ? commands_.data() : nullptr))
      End("driver", "the driver could not write");
    if (state == LANDFALL_STATE_STOPPED)
      End(landfall_stop_reason(runtime_.get()), landfall_stop_message(runtime_.get()));
    return state;
  }

  const Options& options_;
  // It ends after the driver, since it may wait for the terminal.
  Progress progress_;
  Driver driver_;
  std::optional<Trajectory> trajectory_;
  std::unique_ptr<LandfallRuntime, decltype(&landfall_close)> runtime_{nullptr, landfall_close};
  std::vector<Input> inputs_;
  std::vector<LandfallMotorCommand> commands_;
  double seconds_ = 0;
  bool is_on_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome Drive(const Options& options, const std::atomic<bool>& interrupted) {
  return Loop(options).Run(interrupted);
}

}  // namespace landfall::drive
