#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/file/policy.h"

namespace landfall::transfer {

// A pause between two rows counts as a gap if it is longer than this many median time steps.
inline constexpr double kGapSteps = 5;

// The names of a recording's signals. A recording may also have any input of a policy, under that
// input's name.
//
// With one value for each output: the targets sent to the servos, and those that the policy asked
// for.
inline constexpr const char* kTarget = "target";
inline constexpr const char* kWanted = "wanted";
// With one value for each joint.
inline constexpr const char* kPosition = "joint_pos";
inline constexpr const char* kVelocity = "joint_vel";
inline constexpr const char* kTorque = "joint_torque";
// The IMU's quaternion (w x y z, from the base to the world), and its angular velocity in the
// base's frame.
inline constexpr const char* kOrientation = "base_quat";
inline constexpr const char* kSpin = "base_ang_vel";
// One value, which is not 0 where an operator acted in place of the policy.
inline constexpr const char* kCorrected = policy::kCorrectedColumn;

// One signal over time, in SI units. A value is NaN where the log has no column for it.
struct Series {
  [[nodiscard]] bool empty() const { return times.empty(); }
  [[nodiscard]] std::span<const float> Row(size_t row) const {
    return std::span(values).subspan(row * width, width);
  }
  std::span<float> Row(size_t row) { return std::span(values).subspan(row * width, width); }

  // The index of the last row at or before `time_s`, or 0 if every row is later.
  [[nodiscard]] size_t RowAt(double time_s) const;
  // One column's value at `time_s`, interpolated linearly between the neighbouring rows.
  [[nodiscard]] double Between(double time_s, size_t column) const;
  // Writes each column's mean from `from_s` to `to_s`, with each row held until the next (a
  // zero-order hold).
  void Held(double from_s, double to_s, std::span<float> means) const;
  // Writes each column's smoothed value and rate of change at `time_s`, from a cubic that is fitted
  // to the nearby rows.
  void Smoothed(double time_s, std::span<double> smooth, std::span<double> rates) const;
  // The median time between rows, or 0 if there are fewer than two rows.
  [[nodiscard]] double MedianStep() const;

  size_t width = 0;
  // The time of each row, in s. The times never decrease.
  std::vector<double> times;
  // [rows, width]
  std::vector<float> values;
};

struct Span {
  double from_s = 0;
  double to_s = 0;
};

struct Outcomes {
  int successes = 0;
  int failures = 0;
  int interventions = 0;
};

// The contents of one log, or of a pair of logs with the commands in one and the measurements in
// the other.
struct Recording {
  // Returns an empty series if the recording does not have `signal`.
  [[nodiscard]] const Series& Get(std::string_view signal) const;
  // The joints' positions, or the gyro's readings for a robot that has no joints.
  [[nodiscard]] const Series& Measured() const {
    return Get(kPosition).empty() ? Get(kSpin) : Get(kPosition);
  }
  // The parts of `driven` in which the measurements have no gap longer than kGapSteps.
  [[nodiscard]] std::vector<Span> Stretches() const;
  // The time of the first step from `from_s` on in which an operator acted, or infinity.
  [[nodiscard]] double FirstCorrection(double from_s = -HUGE_VAL) const;
  // A copy with only the rows within `span`.
  [[nodiscard]] Recording Excerpt(Span span) const;

  std::string name;
  std::map<std::string, Series, std::less<>> signals;
  // The spans of time in which the servos followed the targets.
  std::vector<Span> driven;
  // Each episode lasts from a policy's first step until the policy stopped or the log lacks a row.
  std::vector<Span> episodes;
  // The gains of each output, or empty if the log does not have them.
  std::vector<float> kp;
  std::vector<float> kd;
  // The hash of the policy's weights from the runtime's title line, or "none" for a trajectory. It
  // is empty if the log has no such title.
  std::string weights_sha256;
  Outcomes outcomes;
  // Whether episodes were shifted apart in time, because the log's clock restarts for each of them.
  bool has_restarts = false;
  // The log's column headings, or empty if the log has the runtime's title.
  std::vector<std::string> headings;
  std::vector<std::string> warnings;
};

}  // namespace landfall::transfer
