#include "transfer/identify/residuals.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace landfall::transfer {
namespace {

// The error that stands in for the samples of a replay that diverged.
constexpr double kLargestError = 1e3;
// A joint counts as at an end of its travel when it is within this share of the travel.
constexpr double kEndShare = 0.03;

struct Sample {
  double measured;
  double error;
};

double Mean(task::Tally tally) { return tally.count > 0 ? tally.sum / tally.count : 0; }

// Estimates a channel's sensor noise from second differences. They have six times the variance of
// white noise, and a smooth motion adds little to them.
double NoiseVariance(const Evidence& evidence, size_t channel) {
  const size_t width = evidence.channels.size();
  task::Tally squares;
  for (const Window& window : evidence.windows) {
    const std::vector<double>& values = window.measured;
    for (size_t at = channel + 2 * width; at < values.size(); at += width) {
      const double bend = values[at] - 2 * values[at - width] + values[at - 2 * width];
      if (!std::isnan(bend)) squares.Add(bend * bend);
    }
  }
  return Mean(squares) / 6;
}

void FitLine(const std::vector<Sample>& samples, double mean, Residual& residual) {
  for (const Sample& sample : samples)
    residual.bias += sample.error / static_cast<double>(samples.size());
  double measured_squares = 1e-30;
  double replayed_squares = 1e-30;
  double products = 0;
  for (const Sample& sample : samples) {
    const double measured = sample.measured - mean;
    const double replayed = measured + sample.error - residual.bias;
    measured_squares += measured * measured;
    replayed_squares += replayed * replayed;
    products += measured * replayed;
  }
  residual.slope = products / replayed_squares;
  residual.correlation = products / std::sqrt(measured_squares * replayed_squares);
}

Residual ResidualOf(const std::vector<Sample>& samples, double noise_variance) {
  if (samples.empty()) return {};
  const auto [low, high] = std::ranges::minmax(samples, {}, &Sample::measured);
  const double end = kEndShare * (high.measured - low.measured);
  task::Tally values;
  task::Tally value_squares;
  std::vector<double> squares;
  double at_low = 0;
  double at_high = 0;
  for (const auto& [measured, error] : samples) {
    values.Add(measured);
    value_squares.Add(measured * measured);
    squares.push_back(error * error);
    if (measured <= low.measured + end && error < 0) at_low += error * error;
    if (measured >= high.measured - end && error > 0) at_high += error * error;
  }
  std::ranges::sort(squares, std::greater());
  const double total = std::accumulate(squares.begin(), squares.end(), 1e-30);
  Residual residual{
      std::sqrt(std::max(0.0, total / values.count - noise_variance)),
      std::sqrt(std::max(0.0, Mean(value_squares) - std::pow(Mean(values), 2))),
      std::accumulate(squares.begin(), squares.begin() + std::ssize(squares) / 10, 0.0) / total,
      std::max(at_low, at_high) / total};
  FitLine(samples, Mean(values), residual);
  return residual;
}

}  // namespace

std::vector<Residual> ResidualsOf(const Evidence& evidence, const Predictions& predicted,
                                  Channel::Kind kind) {
  const std::vector<Channel>& channels = evidence.channels;
  std::vector<Residual> residuals;
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    if (channels[channel].kind != kind) continue;
    std::vector<Sample> samples;
    for (size_t i = 0; i < predicted.size(); ++i) {
      const std::vector<double>& measured = evidence.windows[i].measured;
      for (size_t at = channel; at < measured.size(); at += channels.size()) {
        const double error = predicted[i][at] - measured[at];
        // At a window's start, the replay has no torque of its own and repeats the log's.
        const bool is_repeated = kind == Channel::Kind::kJointTorque && error == 0;
        if (!std::isnan(measured[at]) && !is_repeated)
          samples.push_back({measured[at], std::isfinite(error) ? error : kLargestError});
      }
    }
    residuals.push_back(ResidualOf(samples, NoiseVariance(evidence, channel)));
  }
  return residuals;
}

std::vector<Residual> ResidualsOf(const Evidence& evidence, const Predictions& predicted) {
  return ResidualsOf(evidence, predicted, evidence.channels.front().kind);
}

double Overall(const std::vector<Residual>& residuals, double Residual::* field) {
  task::Tally squares;
  for (const Residual& residual : residuals) squares.Add(std::pow(residual.*field, 2));
  return std::sqrt(Mean(squares));
}

}  // namespace landfall::transfer
