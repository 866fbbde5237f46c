#include "transfer/identify/signals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace landfall::transfer {
namespace {

constexpr double kCycleRad = 2 * std::numbers::pi;

// The frequency rises by a constant ratio. Each joint is a little faster or slower than the next,
// so that they pass through every relative phase.
void Chirp(const SignalBounds& bounds, double period_s, Random& random,
           std::vector<double>& values) {
  double phase = kCycleRad * random.Uniform();
  const double pace = random.Uniform(0.75, 1);
  for (size_t row = 0; row < values.size(); ++row) {
    const double share = static_cast<double>(row) / static_cast<double>(values.size());
    const double rate =
        kCycleRad * pace * bounds.low_hz * std::pow(bounds.high_hz / bounds.low_hz, share);
    phase += rate * period_s;
    values[row] = std::sin(phase) * std::min({bounds.amplitude, bounds.speed / rate,
                                              bounds.acceleration / (rate * rate)});
  }
}

void Multisine(const SignalBounds& bounds, double period_s, Random& random,
               std::vector<double>& values) {
  constexpr int kSines = 8;
  for (int i = 0; i < kSines; ++i) {
    const double rate = kCycleRad * bounds.low_hz *
                        std::pow(bounds.high_hz / bounds.low_hz, (i + random.Uniform()) / kSines);
    const double phase = kCycleRad * random.Uniform();
    const double size =
        std::min({bounds.amplitude, bounds.speed / rate, bounds.acceleration / (rate * rate)});
    for (size_t row = 0; row < values.size(); ++row)
      values[row] += size * std::sin(phase + rate * period_s * static_cast<double>(row));
  }
}

void Steps(const SignalBounds& bounds, double period_s, Random& random,
           std::vector<double>& values) {
  const double most = bounds.speed * period_s;
  double level = 0;
  double left_s = 0;
  for (size_t row = 1; row < values.size(); ++row) {
    left_s -= period_s;
    if (left_s < 0) {
      level = std::copysign(random.Uniform(0.1, 0.5), -level) * bounds.amplitude;
      left_s = random.Uniform(0.5, 1.2);
    }
    values[row] = values[row - 1] + std::clamp(level - values[row - 1], -most, most);
  }
}

}  // namespace

std::vector<double> TestSignal(std::string_view kind, const SignalBounds& bounds, size_t rows,
                               double period_s, Random random) {
  constexpr double kFadeS = 0.7;
  std::vector<double> values(rows);
  if (bounds.amplitude == 0) return values;
  (kind == "chirp"       ? Chirp
   : kind == "multisine" ? Multisine
                         : Steps)(bounds, period_s, random, values);
  double excess = 1;
  for (size_t row = 0; row < rows; ++row) {
    const double inside_s = period_s * static_cast<double>(std::min(row, rows - 1 - row));
    values[row] *= std::pow(std::sin(std::min(1.0, inside_s / kFadeS) * kCycleRad / 4), 2);
    if (row < 2) continue;
    const double change = values[row] - values[row - 1];
    const double bend = kind == "steps" ? 0 : change - values[row - 1] + values[row - 2];
    excess = std::max({excess, std::abs(values[row]) / bounds.amplitude,
                       std::abs(change) / period_s / bounds.speed,
                       std::abs(bend) / (period_s * period_s) / bounds.acceleration});
  }
  for (double& value : values) value /= excess;
  return values;
}

}  // namespace landfall::transfer
