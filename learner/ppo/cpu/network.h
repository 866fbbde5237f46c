#pragma once

#include <span>
#include <vector>

#include "learner/ppo/cpu/mlp.h"
#include "learner/ppo/state.h"

namespace landfall::ppo::cpu {

// An Mlp with its optimiser, and room for several chunks of a minibatch to pass at once.
class Network {
 public:
  struct Chunk {
    Mlp::Pass pass;
    Tensors gradient;
  };

  // `places` are its tensors in `state`, and must outlive it.
  Network(const policy::graph::Graph& graph, std::span<const TensorPlace> places,
          const State& state);

  // Makes sure that there are at least `count` chunks.
  void ReserveChunks(int count);
  Chunk& chunk(int index) { return chunks_[index]; }
  Mlp& mlp() { return mlp_; }

  // Sums the first `chunks` gradients in order, divides by `samples`, clips the norm and takes
  // Adam's step number `step`, from 1.
  void Step(int chunks, int64_t samples, double max_norm, double rate, int64_t step);

  void Save(State& state);

 private:
  std::span<const TensorPlace> places_;
  Mlp mlp_;
  Tensors first_moments_;
  Tensors second_moments_;
  std::vector<Chunk> chunks_;
};

}  // namespace landfall::ppo::cpu
