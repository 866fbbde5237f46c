#pragma once

#include <memory>
#include <span>
#include <vector>

#include "learner/ppo/all_reduce.h"
#include "learner/ppo/backend.h"
#include "learner/ppo/gradient_sum.h"
#include "learner/ppo/optimizer.h"

namespace landfall::ppo {

// The actor or the critic on its way through an update: a backend, the sum of its gradients and an
// optimiser. A step has two halves, so that one network can compute while the other's sum travels.
class TrainedNetwork {
 public:
  // The arguments must outlive it.
  TrainedNetwork(Role role, const Shapes& shapes, const Executor& executor);
  TrainedNetwork(const TrainedNetwork&) = delete;
  TrainedNetwork& operator=(const TrainedNetwork&) = delete;

  // Begins an update. `others` is null for a learner that works alone.
  void Load(const State& state, AllReduce* others);
  Backend& backend() { return *backend_; }

  // Differentiates this learner's pieces of a minibatch, and starts their sum.
  void BeginStep(std::vector<Piece> pieces);
  // Waits for the sum, and returns the loss of all learners' pieces.
  LossSums AwaitSum(const Options& options);
  // Returns false if the gradient was not finite.
  bool Step(const Options& options, float rate, int64_t step);

  void Save(State& state);

  // The loss of all steps since Load.
  [[nodiscard]] const LossSums& total() const { return total_; }

 private:
  [[nodiscard]] int channel() const { return static_cast<int>(role_); }
  void Differentiate();
  void StartSum();
  [[nodiscard]] bool RoundingMatters(const Options& options) const;

  Role role_;
  // The index in the Layout of its first tensor.
  size_t first_tensor_;
  bool is_dense_;
  Packing packing_;
  std::unique_ptr<Backend> backend_;
  GradientSum sum_;
  Optimizer optimizer_;
  SoleLearner alone_;

  AllReduce* all_reduce_ = &alone_;
  std::vector<Piece> pieces_;
  std::span<uint32_t> words_;
  LossSums last_;
  LossSums total_;
  // Whether rounding moved the outputs so far that the forward pass has gone back to float32.
  bool is_exact_ = false;
};

}  // namespace landfall::ppo
