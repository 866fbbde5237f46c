#include "learner/ppo/optimizer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "policy/kernel/product.h"

namespace landfall::ppo {
namespace {

constexpr double kAdamBeta1 = 0.9;
constexpr double kAdamBeta2 = 0.999;
constexpr float kAdamEpsilon = 1e-8;
// The rate changes by kRateFactor when the KL is off its target by more than kKlTolerance times.
constexpr double kRateFactor = 1.5;
constexpr double kKlTolerance = 2;
constexpr double kLeastRate = 1e-5;
constexpr double kMostRate = 1e-2;

// Keeps one partial sum for each value of a cache line, so that the loop can be vectorised.
double SumOfSquares(const float* values, const float* weights, int64_t size) {
  std::array<float, policy::kLine> sums{};
  for (int64_t line = 0; line < size; line += policy::kLine) {
    for (int i = 0; i < policy::kLine; ++i)
      sums[i] += weights[line + i] * values[line + i] * values[line + i];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

float AdaptedRate(float rate, double kl, double target_kl) {
  const double old = rate;
  if (target_kl == 0) return rate;
  if (kl > kKlTolerance * target_kl)
    return static_cast<float>(std::min(old, std::max(old / kRateFactor, kLeastRate)));
  if (kl < target_kl / kKlTolerance)
    return static_cast<float>(std::max(old, std::min(old * kRateFactor, kMostRate)));
  return rate;
}

Optimizer::Optimizer(const Packing& packing, const ParallelFor& parallel_for, bool has_log_std,
                     Listener listener)
    : packing_(packing),
      parallel_for_(parallel_for),
      has_log_std_(has_log_std),
      listener_(std::move(listener)),
      parameters_(packing.size()),
      first_moments_(packing.size()),
      second_moments_(packing.size()),
      gradient_(packing.size()),
      squares_(packing.blocks.size()) {}

void Optimizer::Load(const State& state) {
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    const Block& block = packing_.blocks[index];
    packing_.Pack(block, state.parameters, /*is_signed=*/true, parameters_);
    packing_.Pack(block, state.first_moments, /*is_signed=*/true, first_moments_);
    packing_.Pack(block, state.second_moments, /*is_signed=*/false, second_moments_);
    listener_(block, parameters_);
  });
}

void Optimizer::Save(State& state) const {
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    const Block& block = packing_.blocks[index];
    packing_.Unpack(block, parameters_, /*is_signed=*/true, state.parameters);
    packing_.Unpack(block, first_moments_, /*is_signed=*/true, state.first_moments);
    packing_.Unpack(block, second_moments_, /*is_signed=*/false, state.second_moments);
  });
}

bool Optimizer::Step(const Gradient& gradient, const Options& options, float rate, int64_t step) {
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    const Block& block = packing_.blocks[index];
    const double unit = std::ldexp(1 / gradient.rows, -gradient.exponents[block.tensor]);
    packing_.Gradient(block, gradient.words, static_cast<float>(unit), gradient_);
    squares_[index] =
        SumOfSquares(&gradient_[block.offset], &packing_.copies[block.offset], block.size);
  });
  const double norm = std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  if (!std::isfinite(norm)) return false;

  const auto scale = static_cast<float>(std::min(options.max_gradient_norm / (norm + 1e-6), 1.0));
  const auto steps = static_cast<double>(step);
  const auto step_size = static_cast<float>(rate / (1 - std::pow(kAdamBeta1, steps)));
  const auto correction = static_cast<float>(1 / (1 - std::pow(kAdamBeta2, steps)));
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    const Block& block = packing_.blocks[index];
    const std::span<float> values = std::span(parameters_).subspan(block.offset, block.size);
    // Copies of the factors, which the stores could otherwise change for all that the compiler
    // knows.
    [scale, step_size, correction, values](const float* gradients, float* first, float* second) {
      for (size_t i = 0; i < values.size(); ++i) {
        const float clipped = scale * gradients[i];
        first[i] += float{1 - kAdamBeta1} * (clipped - first[i]);
        second[i] += float{1 - kAdamBeta2} * (clipped * clipped - second[i]);
        values[i] -= step_size * first[i] / (std::sqrt(correction * second[i]) + kAdamEpsilon);
      }
    }(&gradient_[block.offset], &first_moments_[block.offset], &second_moments_[block.offset]);
    if (has_log_std_ && block.tensor + 1 == std::ssize(packing_.tensors)) {
      for (float& value : values) {
        value = std::clamp(value, static_cast<float>(std::log(options.min_std)),
                           static_cast<float>(std::log(options.max_std)));
      }
    }
    listener_(block, parameters_);
  });
  return true;
}

}  // namespace landfall::ppo
