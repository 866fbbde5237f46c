// Gradient clipping, Adam and the adaptive learning rate, for every backend.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "learner/ppo/packing.h"

namespace landfall::ppo {

// The rate that brings the KL divergence of an update nearer to its target. A target of 0 keeps it.
float AdaptedRate(float rate, double kl, double target_kl);

// One network's parameters and their moments, packed, for the length of an update.
class Optimizer {
 public:
  // Is told of each block's new parameters, on the thread that has just written them.
  using Listener = std::function<void(const Block&, std::span<const float> packed)>;

  // A minibatch's gradient, summed over its rows, as GradientSum gives it.
  struct Gradient {
    std::span<const uint32_t> words;
    std::span<const int32_t> exponents;
    double rows;
  };

  // `packing` and `parallel_for` must outlive it. With `has_log_std`, that is the last tensor.
  Optimizer(const Packing& packing, const ParallelFor& parallel_for, bool has_log_std,
            Listener listener);

  void Load(const State& state);

  // Clips the mean gradient's norm, and takes Adam's step number `step`, counted from 1. Returns
  // false, and takes no step, if the norm is not finite.
  bool Step(const Gradient& gradient, const Options& options, float rate, int64_t step);

  // Writes this network's parameters and moments.
  void Save(State& state) const;

 private:
  const Packing& packing_;
  const ParallelFor& parallel_for_;
  bool has_log_std_;
  Listener listener_;
  std::vector<float> parameters_;
  std::vector<float> first_moments_;
  std::vector<float> second_moments_;
  std::vector<float> gradient_;
  // By block.
  std::vector<double> squares_;
};

}  // namespace landfall::ppo
