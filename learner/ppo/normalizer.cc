#include "learner/ppo/normalizer.h"

#include <cmath>

#include "learner/ppo/wide.h"

namespace landfall::ppo {
namespace {

void AverageOverPixels(std::span<const policy::ImageShape> images, std::span<double> values) {
  for (const policy::ImageShape& image : images) {
    std::vector<double> means(image.channels);
    for (int i = 0; i < image.size(); ++i) means[i % image.channels] += values[i] / image.pixels();
    for (int i = 0; i < image.size(); ++i) values[i] = means[i % image.channels];
    values = values.subspan(image.size());
  }
}

LANDFALL_WIDE void AddDifferences(const float* row, std::span<const double> mean,
                                  double* __restrict sums, double* __restrict squares) {
  for (size_t i = 0; i < mean.size(); ++i) {
    const double difference = row[i] - mean[i];
    sums[i] += difference;
    squares[i] += difference * difference;
  }
}

LANDFALL_WIDE void NormalizeRow(std::span<const float> means, const float* scales, float clip,
                                float* __restrict row) {
  for (size_t i = 0; i < means.size(); ++i) {
    const float scaled = (row[i] - means[i]) * scales[i];
    const float floored = scaled < -clip ? -clip : scaled;
    row[i] = floored > clip ? clip : floored;
  }
}

}  // namespace

Normalizer Normalizer::Identity(int size) {
  return {.mean = std::vector<double>(size, 0), .variance = std::vector<double>(size, 1)};
}

Normalizer::Moments Normalizer::MomentsOf(std::span<const float> observations,
                                          std::span<const StepOutcome> outcomes) const {
  const size_t size = mean.size();
  Moments moments{0, std::vector<double>(size), std::vector<double>(size)};
  for (size_t row = 0; row < outcomes.size(); ++row) {
    if (outcomes[row] == StepOutcome::kDiverged) continue;
    ++moments.count;
    AddDifferences(&observations[row * size], mean, moments.sums.data(), moments.squares.data());
  }
  return moments;
}

void Normalizer::Apply(std::span<float> observations, float clip) const {
  const std::vector<float> means = Means();
  const std::vector<float> scales = Scales();
  for (size_t row = 0; row < observations.size(); row += means.size())
    NormalizeRow(means, scales.data(), clip, &observations[row]);
}

void Normalizer::Add(Moments moments, const Mirror& mirror,
                     std::span<const policy::ImageShape> images) {
  auto& [added, sum, squares] = moments;
  if (added == 0) return;
  for (int i = 0; i < mirror.size(); ++i) {
    const int partner = mirror.partners[i];
    if (partner < i) continue;
    sum[i] = (sum[i] + mirror.signs[i] * sum[partner]) / 2;
    sum[partner] = mirror.signs[i] * sum[i];
    squares[i] = squares[partner] = (squares[i] + squares[partner]) / 2;
  }
  AverageOverPixels(images, sum);
  AverageOverPixels(images, squares);
  const double total = count + added;
  for (size_t i = 0; i < mean.size(); ++i) {
    const double shift = sum[i] / total;
    mean[i] += shift;
    variance[i] = std::fmax(0, (count * variance[i] + squares[i]) / total - shift * shift);
  }
  count = total;
}

std::vector<float> Normalizer::Means() const {
  std::vector<float> means(mean.size());
  for (size_t i = 0; i < means.size(); ++i) means[i] = static_cast<float>(mean[i]);
  return means;
}

std::vector<float> Normalizer::Scales() const {
  // Keeps an input that has been constant so far from exploding when a later stage varies it.
  constexpr double kLeastDeviation = 0.01;
  std::vector<float> scales(variance.size());
  for (size_t i = 0; i < scales.size(); ++i) {
    scales[i] = static_cast<float>(1 / (std::sqrt(variance[i]) + kLeastDeviation));
  }
  return scales;
}

}  // namespace landfall::ppo
