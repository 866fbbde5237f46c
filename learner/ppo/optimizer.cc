#include "learner/ppo/optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "learner/ppo/wide.h"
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
LANDFALL_WIDE double SumOfSquares(const float* values, const float* weights, int64_t size) {
  using Line =
      float __attribute__((vector_size(policy::kLine * sizeof(float)), aligned(4), may_alias));
  Line sums = {};
  for (int64_t i = 0; i < size; i += policy::kLine) {
    const Line line = *reinterpret_cast<const Line*>(values + i);
    sums += *reinterpret_cast<const Line*>(weights + i) * line * line;
  }
  double total = 0;
  for (int i = 0; i < policy::kLine; ++i) total += sums[i];
  return total;
}

struct AdamFactors {
  // What clipping multiplies the gradient by.
  float scale;
  // Both include the correction for the moments' start at zero.
  float step_size;
  float second_moment;
};

LANDFALL_WIDE void TakeAdamStep(AdamFactors factors, const float* gradients, float* first,
                                float* second, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const float clipped = factors.scale * gradients[i];
    first[i] += float{1 - kAdamBeta1} * (clipped - first[i]);
    second[i] += float{1 - kAdamBeta2} * (clipped * clipped - second[i]);
    values[i] -= factors.step_size * first[i] /
                 (std::sqrt(factors.second_moment * second[i]) + kAdamEpsilon);
  }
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

  const auto steps = static_cast<double>(step);
  const AdamFactors factors{
      static_cast<float>(std::min(options.max_gradient_norm / (norm + 1e-6), 1.0)),
      static_cast<float>(rate / (1 - std::pow(kAdamBeta1, steps))),
      static_cast<float>(1 / (1 - std::pow(kAdamBeta2, steps)))};
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    const Block& block = packing_.blocks[index];
    const std::span<float> values = std::span(parameters_).subspan(block.offset, block.size);
    TakeAdamStep(factors, &gradient_[block.offset], &first_moments_[block.offset],
                 &second_moments_[block.offset], values);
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
