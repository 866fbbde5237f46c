#pragma once

#include <span>
#include <vector>

#include "common/base/mirror.h"
#include "common/base/step_outcome.h"
#include "policy/graph/image.h"

namespace landfall::ppo {

// The mean and variance of every observation so far. Networks read
// clamp((x - mean) * scale, -clip, clip).
struct Normalizer {
  static Normalizer Identity(int size);

  // Sums of differences from the old mean, which keeps the variance from cancelling.
  struct Moments {
    double count = 0;
    std::vector<double> sums;
    std::vector<double> squares;
  };

  // The moments of the rows of `observations` that did not diverge.
  [[nodiscard]] Moments MomentsOf(std::span<const float> observations,
                                  std::span<const StepOutcome> outcomes) const;

  // Adds rows, averaged with their mirror images. Each row starts with the `images`, and all pixels
  // of an image share each channel's statistics.
  void Add(Moments moments, const Mirror& mirror = {},
           std::span<const policy::ImageShape> images = {});

  // Turns raw rows into what the networks read.
  void Apply(std::span<float> observations, float clip) const;

  [[nodiscard]] std::vector<float> Means() const;
  [[nodiscard]] std::vector<float> Scales() const;

  double count = 0;
  std::vector<double> mean;
  std::vector<double> variance;

  bool operator==(const Normalizer&) const = default;
};

}  // namespace landfall::ppo
