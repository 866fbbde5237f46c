#include "transfer/compare/implausibility.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "transfer/compare/run_fit.h"

namespace landfall::transfer {
namespace {

// Rates are integrated over this long before they are compared, which averages out their noise.
constexpr double kSpanS = 0.1;

// The log of a mean square error, floored so that errors below `harmless` do not count.
double LogOf(task::Tally squares, double harmless) {
  const double mean = squares.count > 0 ? squares.sum / squares.count : 0;
  return std::log(std::min(mean, 1e6) + harmless * harmless);
}

double RangeScore(const policy::JointSpec& joint, size_t index,
                  std::span<const Recording> recordings) {
  task::Tally beyond;
  for (const Recording& recording : recordings) {
    const Series& positions = recording.Get(kPosition);
    for (size_t row = 0; row < positions.times.size(); ++row) {
      const float value = positions.Row(row)[index];
      if (!std::isnan(value))
        beyond.Add(
            std::pow(std::max({0.0F, joint.lower_limit - value, value - joint.upper_limit}), 2));
    }
  }
  return LogOf(beyond, 0.05);
}

// Calls `visit` with each span's first and last row of `of`, and the integral of `rates` over the
// span.
template <typename Visit>
void ForEachSpan(const Series& of, const Series& rates, Visit visit) {
  std::vector<double> integral(rates.width);
  size_t first = 0;
  for (size_t row = 1; !rates.empty() && row < of.times.size(); ++row) {
    const double step_s = of.times[row] - of.times[row - 1];
    for (size_t i = 0; i < integral.size(); ++i)
      integral[i] += step_s * rates.Between(of.times[row] - step_s / 2, i);
    if (of.times[row] - of.times[first] < kSpanS) continue;
    if (step_s < kSpanS) visit(of.Row(first), of.Row(row), integral);
    std::ranges::fill(integral, 0);
    first = row;
  }
}

double VelocityScore(size_t joints, std::span<const Recording> recordings) {
  std::vector<task::Tally> errors(joints);
  for (const Recording& recording : recordings) {
    ForEachSpan(recording.Get(kPosition), recording.Get(kVelocity),
                [&](auto from, auto to, const auto& moved) {
                  for (size_t i = 0; i < joints; ++i) {
                    if (const double error = to[i] - from[i] - moved[i]; !std::isnan(error))
                      errors[i].Add(error * error);
                  }
                });
  }
  double sum = 0;
  for (const task::Tally& one : errors) sum += LogOf(one, 0.005);
  return sum;
}

double ImuScore(std::span<const Recording> recordings) {
  std::array<task::Tally, 3> errors;
  task::Tally tilt;
  for (const Recording& recording : recordings) {
    const Series& turns = recording.Get(kOrientation);
    if (!turns.empty()) tilt.Add(2 + 2 * GravityOf(turns.Row(0))[2]);
    ForEachSpan(turns, recording.Get(kSpin), [&](auto from, auto to, const auto& turned) {
      const std::array<double, 4> before = {from[0], from[1], from[2], from[3]};
      const std::array<double, 4> after = {to[0], to[1], to[2], to[3]};
      std::array<double, 3> turn{};
      mju_subQuat(turn.data(), after.data(), before.data());
      for (size_t i = 0; i < errors.size(); ++i) errors[i].Add(std::pow(turn[i] - turned[i], 2));
    });
  }
  double sum = 2 * LogOf(tilt, 0.2);
  for (const task::Tally& one : errors) sum += LogOf(one, 0.005);
  return sum;
}

double ReplayScore(const ReplayModel& replay_model, std::span<const Recording> recordings,
                   std::span<const double> values, double replayed_s, Replayer& replayer) {
  // The negligible error of each Channel::Kind.
  constexpr std::array kHarmless = {0.002, 0.05, 0.1, 0.05, 0.01};
  // Windows are taken evenly, since a choice by motion would differ from repair to repair.
  const Evidence evidence =
      CutWindows(replay_model, recordings,
                 {.window_s = WindowOf(replay_model), .most_s = replayed_s, .is_even = true});
  std::vector<std::vector<double>> predicted;
  for (const Window& window : evidence.windows)
    replayer.Replay(
        window, evidence.channels, values, {},
        predicted.emplace_back(window.measured.size(), std::numeric_limits<double>::infinity()));
  const std::vector<double> errors = MeanSquareErrors(evidence, predicted);
  double sum = 0;
  for (size_t i = 0; i < errors.size(); ++i) {
    if (!std::isnan(errors[i]))
      sum += LogOf({errors[i], 1}, kHarmless[static_cast<size_t>(evidence.channels[i].kind)]);
  }
  return sum;
}

}  // namespace

double Implausibility(const ReplayModel& replay_model, std::span<const Recording> recordings,
                      std::span<const double> values, double replayed_s, Replayer& replayer) {
  const std::vector<policy::JointSpec>& joints = replay_model.robot().joints;
  double sum = VelocityScore(joints.size(), recordings) + ImuScore(recordings) +
               ReplayScore(replay_model, recordings, values, replayed_s, replayer);
  for (size_t i = 0; i < joints.size(); ++i) sum += RangeScore(joints[i], i, recordings);
  return sum;
}

}  // namespace landfall::transfer
