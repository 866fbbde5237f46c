// A backend runs one network and gives its gradients, and nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "learner/ppo/executor.h"
#include "learner/ppo/packing.h"
#include "learner/ppo/partition.h"

namespace landfall::ppo {

enum class Role : uint8_t { kActor, kCritic };

// One network's part of the decoupled PPO loss (Hilton, Cobbe and Schulman, 2021), summed over
// rows.
struct LossSums {
  double rows = 0;
  // The actor's clipped surrogate, or the critic's clipped squared error.
  double loss = 0;
  // How far the outputs are from the proximal ones: the actor's KL divergence, or the square of the
  // change in the critic's value.
  double drift = 0;
  double clipped = 0;
  // The unweighted squared errors of the actions, over the rows whose label has a weight above 0.
  double imitation = 0;
};

// Takes the gradients of the loss, each summed over some rows of a minibatch.
class GradientSink {
 public:
  // One thread's way in. For each group of rows, it adds every packed value once and then calls
  // End.
  class Term {
   public:
    virtual ~Term() = default;
    // `values` are whole cache lines of one tensor, from the packed index `offset` on.
    virtual void Add(int tensor, int64_t offset, std::span<const float> values) = 0;
    // `ends_piece` says that no more groups of the same piece follow.
    virtual void End(const LossSums& sums, bool ends_piece) = 0;
  };

  virtual ~GradientSink() = default;
  virtual Term& OfThisThread() = 0;
};

// All that a backend is made from. What it refers to must outlive the backend.
struct NetworkSpec {
  Role role;
  const Shapes& shapes;
  const policy::graph::Graph& graph;
  // The graph's parameters. An actor's are followed by the log-std.
  const Packing& packing;
  const Executor& executor;
  int actions;
  int recurrent_width;
};

// The calls of an update come in the order in which they stand here. Any of them may throw.
class Backend {
 public:
  virtual ~Backend() = default;

  // Takes one block of the packed parameters. Threads call it for several blocks at once.
  virtual void SetParameters(const Block& block, std::span<const float> packed) = 0;

  // Sets this network's proximal outputs, in float32.
  virtual void Evaluate(std::span<Partition> partitions) = 0;

  // Both must stay as they are until the update ends.
  virtual void SetTargets(const Options& options, std::span<const Partition> partitions) = 0;

  // Gives `sink` the gradient of a minibatch, by the time that Finish returns. With `is_exact`, the
  // forward pass is in float32 whatever the executor's precision.
  virtual void Start(std::span<const Piece> pieces, bool is_exact, GradientSink& sink) = 0;
  virtual void Finish(GradientSink& /*sink*/) {}
};

// For a packing that is Dense.
std::unique_ptr<Backend> MakeDenseBackend(const NetworkSpec& spec);
// For one that is Plain. The first call loads LibTorch.
std::unique_ptr<Backend> MakeLibTorchBackend(const NetworkSpec& spec);

}  // namespace landfall::ppo
