#include "transfer/identify/clock_offset.h"

#include <algorithm>
#include <cmath>

namespace landfall::transfer {
namespace {

constexpr double kCoarseStepS = 0.025;
constexpr int kCoarseSteps = 200;
constexpr size_t kCoarseWindows = 4;
constexpr double kFineStepS = 0.01;
constexpr int kFineSteps = 12;
constexpr int kFineRounds = 2;

// The replay error in the channels of the first kind, which are usually the joint positions.
// Summing each window's norm, not its square, keeps one bad window from deciding the result.
double Misfit(const Evidence& evidence, const std::vector<double>& values, Replayers& replayers) {
  const auto predicted = replayers.Predict(evidence, values);
  double sum = 0;
  for (size_t i = 0; i < predicted.size(); ++i) {
    double squares = 0;
    for (size_t at = 0; at < predicted[i].size(); ++at) {
      const double error = predicted[i][at] - evidence.windows[i].measured[at];
      if (evidence.channels[at % evidence.channels.size()].kind == evidence.channels[0].kind &&
          !std::isnan(error))
        squares += error * error;
    }
    sum += std::sqrt(squares);
  }
  return sum;
}

// Returns the integer in [-reach, reach] with the least cost.
template <typename Cost>
int ArgMin(int reach, Cost cost) {
  std::pair best(cost(0), 0);
  for (int i = -reach; i <= reach; ++i) {
    if (const double next = cost(i); next < best.first) best = {next, i};
  }
  return best.second;
}

}  // namespace

Evidence WithClockOffset(const ReplayModel& replay_model, Evidence evidence, ClockOffset offset) {
  const double step_s = replay_model.timestep_s();
  const double last = std::max(1.0, static_cast<double>(evidence.windows.size()) - 1);
  for (size_t i = 0; i < evidence.windows.size(); ++i) {
    Window& window = evidence.windows[i];
    const Series& targets = window.recording->Get(kTarget);
    const double start_s =
        window.start_s - std::lerp(offset.first_s, offset.last_s, static_cast<double>(i) / last);
    for (int row = 0; row < window.lead_steps + window.steps; ++row) {
      const double time_s = start_s + (row - window.lead_steps) * step_s;
      targets.Held(time_s, time_s + step_s,
                   std::span(window.targets).subspan(row * targets.width, targets.width));
    }
  }
  return evidence;
}

ClockOffset FindClockOffset(const ReplayModel& replay_model, const Evidence& evidence,
                            const std::vector<double>& values, Replayers& replayers) {
  const Evidence few = Thinned(evidence, kCoarseWindows);
  const double common_s =
      kCoarseStepS * ArgMin(kCoarseSteps, [&](int steps) {
        const double offset_s = kCoarseStepS * steps;
        // A periodic motion fits at every multiple of its period, so smaller offsets are preferred.
        return Misfit(WithClockOffset(replay_model, few, {offset_s, offset_s}), values, replayers) *
               (1 + 0.1 * std::abs(offset_s));
      });
  ClockOffset offset{common_s, common_s};
  for (int round = 0; round < kFineRounds; ++round) {
    for (const auto end : {&ClockOffset::first_s, &ClockOffset::last_s}) {
      offset.*end +=
          kFineStepS * ArgMin(kFineSteps, [&](int steps) {
            ClockOffset moved = offset;
            moved.*end += kFineStepS * steps;
            return Misfit(WithClockOffset(replay_model, evidence, moved), values, replayers);
          });
    }
  }
  return offset;
}

}  // namespace landfall::transfer
