#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::transfer {

// A pause between two rows counts as a gap if it is longer than this many usual periods.
inline constexpr double kGapSteps = 5;

// Besides these, a recording may have any input of a policy, under that input's name.
// By output: what the servos were sent, and what the policy asked for.
inline constexpr const char* kTarget = "target";
inline constexpr const char* kWanted = "wanted";
// By joint.
inline constexpr const char* kPosition = "joint_pos";
inline constexpr const char* kVelocity = "joint_vel";
inline constexpr const char* kTorque = "joint_torque";
// The IMU's: w x y z, base to world; and in the base's frame.
inline constexpr const char* kOrientation = "base_quat";
inline constexpr const char* kSpin = "base_ang_vel";

// One signal over time, in SI units. A value is NaN where the log has no column for it.
struct Series {
  [[nodiscard]] bool empty() const { return times.empty(); }
  [[nodiscard]] std::span<const float> Row(size_t row) const {
    return std::span(values).subspan(row * width, width);
  }
  std::span<float> Row(size_t row) { return std::span(values).subspan(row * width, width); }

  // The last row that is not after `time_s`, or else the first.
  [[nodiscard]] size_t RowAt(double time_s) const;
  // On the line between the rows around `time_s`.
  [[nodiscard]] double Between(double time_s, size_t column) const;
  // The mean over a span of time, if each row holds until the next.
  void Held(double from_s, double to_s, std::span<float> means) const;
  // The value and its rate of change, from a cubic through the rows nearby.
  void Smoothed(double time_s, std::span<double> smooth, std::span<double> rates) const;
  // 0 with under two rows.
  [[nodiscard]] double MedianStep() const;

  size_t width = 0;
  // In s. They never fall.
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

// What one log says, or a pair with the commands and the measurements.
struct Recording {
  // An empty one if it is not there.
  [[nodiscard]] const Series& Get(std::string_view signal) const;
  // The positions, or the IMU of a robot that has no joints.
  [[nodiscard]] const Series& Measured() const {
    return Get(kPosition).empty() ? Get(kSpin) : Get(kPosition);
  }
  // Where the targets are known, and no measurement is missing for five usual steps.
  [[nodiscard]] std::vector<Span> Stretches() const;
  // Only the rows within `span`.
  [[nodiscard]] Recording Excerpt(Span span) const;

  std::string name;
  std::map<std::string, Series, std::less<>> signals;
  // Where the servos followed the targets.
  std::vector<Span> driven;
  // Each from a policy's first step until it stopped or the log lacks a row.
  std::vector<Span> episodes;
  // By output, if the log has them.
  std::vector<float> kp;
  std::vector<float> kd;
  // From the runtime's title: a hash, or "none" for a trajectory.
  std::string weights_sha256;
  Outcomes outcomes;
  // Whether episodes were moved apart in time, because their clocks start anew.
  bool has_restarts = false;
  // Of its files, unless the runtime wrote them.
  std::vector<std::string> headings;
  std::vector<std::string> warnings;
};

}  // namespace landfall::transfer
