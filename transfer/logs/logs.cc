#include "transfer/logs/logs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "transfer/logs/log_file.h"
#include "transfer/logs/unwrap.h"

namespace landfall::transfer {
namespace {

// How far a logged position may be outside its joint's range, in rad or m. A real joint gives a
// little at its end stop.
constexpr float kRangeSlack = 0.5;
// The highest plausible mean speed, in rad/s, which reveals a wrong unit in a joint that has no
// range. No robot is this fast, but most logs in degrees appear faster.
constexpr double kMaxMeanSpeed = 60;

absl::Status Error(const Recording& recording, std::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(recording.name, ": ", message));
}

absl::StatusOr<Recording> Join(Recording commands, Recording measurements) {
  const Series& targets = commands.Get(kTarget);
  const Series& measured = measurements.Measured();
  const std::string both = absl::StrCat(commands.name, " and ", measurements.name);
  if (targets.times.front() > measured.times.back() ||
      targets.times.back() < measured.times.front())
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s are not on one clock: the commands start at %.3f s, and the measurements at %.3f s",
        both, targets.times.front(), measured.times.front()));
  if (commands.has_restarts || measurements.has_restarts)
    return absl::InvalidArgumentError(both +
                                      " cannot be joined, because the time restarts within a file; "
                                      "give each trial its own pair of files");
  const double ratio = (targets.times.back() - targets.times.front()) /
                       (measured.times.back() - measured.times.front());
  if (ratio > 200 || (ratio < 1.0 / 200 && targets.times.size() > 1))
    return absl::InvalidArgumentError(
        absl::StrFormat("%s seem to have different units of time: the commands last %.3g times as "
                        "long as the measurements",
                        both, ratio));
  commands.name = both;
  commands.episodes.clear();
  commands.signals.merge(measurements.signals);
  for (const auto count : {&Outcomes::successes, &Outcomes::failures, &Outcomes::interventions})
    commands.outcomes.*count = std::max(commands.outcomes.*count, measurements.outcomes.*count);
  return commands;
}

absl::Status MissingColumnError(const Recording& recording, const LogLayout& layout,
                                std::string_view name, size_t index) {
  const LogLayout::Signal& signal =
      *std::ranges::find(layout.signals, name, &LogLayout::Signal::name);
  return Error(recording,
               absl::StrCat("there is no column ", Quoted(signal.values[index].names[0].text),
                            " with numbers in it", signal.key.empty() ? "" : "; see rig.columns.",
                            signal.key));
}

absl::Status CheckAndFillColumns(Recording& recording, const LogLayout& layout,
                                 const task::Task& task, std::vector<std::string>& warnings) {
  const sim::Robot& robot = task.world.robot;
  if (recording.Get(kTarget).empty()) return MissingColumnError(recording, layout, kTarget, 0);
  if (!robot.joints.empty() && recording.Get(kPosition).empty())
    return MissingColumnError(recording, layout, kPosition, 0);
  for (const char* name : {kOrientation, kSpin}) {
    const Series& imu = recording.Get(name);
    if (!robot.floats() || (!imu.empty() && std::ranges::none_of(imu.Row(0), isnanf))) continue;
    return Error(recording, absl::StrCat("there are no columns ", name, ".0, ", name,
                                         ".1 and so on, which a robot with a floating base needs; "
                                         "for a robot on a stand, use a rig with robot.held"));
  }
  Series& targets = recording.signals[kTarget];
  const std::vector<policy::JointSpec> outputs = robot.Outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool is_measured =
        i < robot.joints.size() && !std::isnan(recording.Get(kPosition).Row(0)[i]);
    if (!std::isnan(targets.Row(0)[i])) {
      if (is_measured || i >= robot.joints.size()) continue;
      return MissingColumnError(recording, layout, kPosition, i);
    }
    if (is_measured) return MissingColumnError(recording, layout, kTarget, i);
    warnings.push_back(absl::StrCat(recording.name, " has no columns for ", Quoted(outputs[i].name),
                                    ", which is taken to hold its default pose"));
    for (size_t row = 0; row < targets.times.size(); ++row)
      targets.Row(row)[i] = outputs[i].neutral_target();
  }
  for (Span& span : recording.driven) span.from_s = std::max(span.from_s, targets.times.front());
  return absl::OkStatus();
}

absl::StatusOr<Recording> Read(const std::string& path, const LogLayout& layout) {
  try {
    return ReadLogFile(path, layout);
  } catch (const csv::Error& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace

absl::StatusOr<std::vector<Recording>> ReadLogs(std::span<const std::string> paths,
                                                const LogLayout& layout, const task::Task& task,
                                                std::vector<std::string>& warnings) {
  const auto only_commands = [](const Recording& one) {
    return !one.Get(kTarget).empty() && one.Measured().empty();
  };
  const auto only_measures = [](const Recording& one) {
    return one.Get(kTarget).empty() && !one.Measured().empty();
  };
  std::vector<Recording> recordings;
  std::set<std::string> headings;
  for (const std::string& path : paths) {
    ABSL_ASSIGN_OR_RETURN(Recording next, Read(path, layout));
    warnings.insert(warnings.end(), next.warnings.begin(), next.warnings.end());
    headings.insert(next.headings.begin(), next.headings.end());
    if (!recordings.empty() && only_measures(recordings.back()) && only_commands(next))
      std::swap(recordings.back(), next);
    if (!recordings.empty() && only_commands(recordings.back()) && only_measures(next)) {
      ABSL_ASSIGN_OR_RETURN(recordings.back(), Join(std::move(recordings.back()), std::move(next)));
    } else {
      recordings.push_back(std::move(next));
    }
  }
  if (!headings.empty()) {
    ABSL_RETURN_IF_ERROR(layout.CheckScalesApply(std::vector(headings.begin(), headings.end())));
  }
  for (Recording& recording : recordings) {
    ABSL_RETURN_IF_ERROR(CheckAndFillColumns(recording, layout, task, warnings));
    // A policy's log is not unwrapped, because its actions can be reproduced only from the exact
    // angles that it read.
    if (recording.weights_sha256.empty() || recording.weights_sha256 == "none")
      UnwrapAngles(task.world, recording);
  }
  return recordings;
}

absl::Status CheckPlausible(const Recording& recording, const task::Task& task) {
  const std::vector<policy::JointSpec>& joints = task.world.robot.joints;
  for (const char* name : {kPosition, kTarget}) {
    const Series& series = recording.Get(name);
    for (size_t i = 0; i < joints.size(); ++i) {
      if (&series == &recording.Get(kTarget) &&
          joints[i].mode != policy::JointSpec::Mode::kPosition)
        continue;
      double travel = 0;
      size_t outside = 0;
      float example = 0;
      for (size_t row = 0; row < series.times.size(); ++row) {
        const float value = series.Row(row)[i];
        travel += row > 0 ? std::abs(value - series.Row(row - 1)[i]) : 0;
        if (value < joints[i].lower_limit - kRangeSlack ||
            value > joints[i].upper_limit + kRangeSlack)
          ++outside, example = value;
      }
      const double speed = travel / (series.times.back() - series.times.front());
      const std::string what = absl::StrCat(name, " of ", Quoted(joints[i].name));
      const char* advice =
          "; if the log is in degrees, set rig.columns.angle_unit; for another unit, set "
          "rig.columns.scale";
      if (outside * 20 > series.times.size())
        return Error(recording,
                     absl::StrFormat("%s reaches %g, but its range is %g to %g%s", what, example,
                                     joints[i].lower_limit, joints[i].upper_limit, advice));
      if (speed > kMaxMeanSpeed && series.MedianStep() * speed > 0.05)
        return Error(recording,
                     absl::StrFormat("%s moves at %.0f rad/s on average%s", what, speed, advice));
    }
  }
  return absl::OkStatus();
}

}  // namespace landfall::transfer
