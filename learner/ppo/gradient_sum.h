#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learner/ppo/backend.h"
#include "learner/ppo/per_thread.h"

namespace landfall::ppo {

// The sum of a minibatch's gradients, in fixed point. Each term is rounded to integers before it is
// added, so the sum does not depend on which thread or learner added what.
//
// A tensor's values are multiplied by a power of two that follows the size of its last gradient.
// The words also hold how large the terms were. From that, every learner sees alike whether the sum
// may have overflowed or is too coarse, and must be made again at another scale.
class GradientSum final : public GradientSink {
 public:
  // Both must outlive it.
  GradientSum(const Packing& packing, const ParallelFor& parallel_for);

  [[nodiscard]] size_t words() const;

  // The base-2 logarithm of each tensor's scale. Change it only between sums.
  std::vector<int32_t>& exponents() { return exponents_; }

  // Begins a sum at zero.
  void Clear();
  Term& OfThisThread() override;
  // Writes the sum of all threads' terms.
  void Write(std::span<uint32_t> words);

  // The rest reads the words once they hold the total of all learners.

  // A field is NaN if the loss or the gradient was not finite.
  [[nodiscard]] LossSums Loss(std::span<const uint32_t> words) const;
  // Whether the scales suited this gradient.
  [[nodiscard]] bool Fits(std::span<const uint32_t> words) const;
  // Chooses the scales that would have suited it best.
  void Rescale(std::span<const uint32_t> words);

 private:
  class ThreadsTerm final : public Term {
   public:
    explicit ThreadsTerm(const GradientSum& sum);
    void Add(int tensor, int64_t offset, std::span<const float> values) override;
    void End(const LossSums& sums, bool ends_piece) override;

    std::vector<uint32_t> words;
    // While it is set, `words` holds an earlier sum's values, which Add overwrites.
    bool is_empty = true;

   private:
    const GradientSum& sum_;
    // By tensor: the largest value of the group of rows, and the sum of those over the piece.
    std::vector<float> largest_;
    std::vector<double> bounds_;
    LossSums of_piece_;
  };

  // No value of the tensor's gradient is larger.
  [[nodiscard]] double Bound(size_t tensor, std::span<const uint32_t> words) const;

  const Packing& packing_;
  const ParallelFor& parallel_for_;
  std::vector<int32_t> exponents_;
  PerThread<ThreadsTerm> terms_;
};

}  // namespace landfall::ppo
