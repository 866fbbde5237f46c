#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "learner/ppo/normalizer.h"
#include "learner/ppo/options.h"

namespace landfall::ppo {

// Where one learned tensor lies in the flat array of all parameters.
struct TensorPlace {
  // Such as "actor.0.weight".
  std::string name;
  std::vector<int64_t> shape;
  int64_t offset = 0;
  int64_t size = 0;
  // The mirrors of the rows and the columns, which are empty unless the networks are symmetric. A
  // vector is one row.
  Mirror rows;
  Mirror columns;

  template <typename T>
  [[nodiscard]] auto In(T& flat) const {
    return std::span(flat).subspan(offset, size);
  }
};

// The actor's parameters come first, in the order of its graph. Then comes the log of the actions'
// standard deviations, and then the critic's parameters.
struct Layout {
  explicit Layout(const Shapes& shapes);

  [[nodiscard]] int64_t size() const { return tensors.back().offset + tensors.back().size; }

  std::vector<TensorPlace> tensors;
  size_t log_std_index;
};

// All that the update carries from one batch to the next. The flat arrays follow the Layout.
struct State {
  std::vector<float> parameters;
  // Adam's first and second moments, one value for each parameter.
  std::vector<float> first_moments;
  std::vector<float> second_moments;
  int64_t optimizer_steps = 0;
  float learning_rate = 0;
  Normalizer normalizer;
  // For each tensor, the scale at which GradientSum adds up its next gradient.
  std::vector<int32_t> gradient_exponents;

  bool operator==(const State&) const = default;
};

// The actor as it acts: with the state's parameters, behind its normaliser.
policy::graph::Graph TrainedActor(const Shapes& shapes, const State& state);

// The state before any training. Its random weights depend only on the seed.
State InitialState(const Shapes& shapes, const Options& options);

}  // namespace landfall::ppo
