#include "learner/ppo/cpu/network.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "learner/ppo/model.h"
#include "learner/ppo/symmetry.h"

namespace landfall::ppo::cpu {
namespace {

Tensors Load(std::span<const TensorPlace> places, std::span<const float> flat) {
  Tensors tensors;
  tensors.reserve(places.size());
  for (const TensorPlace& place : places) {
    const int64_t columns = place.shape.back();
    Matrix& matrix =
        tensors.emplace_back(static_cast<int>(place.size / columns), static_cast<int>(columns));
    for (int row = 0; row < matrix.rows(); ++row)
      std::copy_n(&flat[place.offset + row * columns], columns, matrix.Row(row));
  }
  return tensors;
}

void Store(std::span<const TensorPlace> places, const Tensors& tensors, std::span<float> flat) {
  for (size_t i = 0; i < places.size(); ++i) {
    const int64_t columns = tensors[i].columns();
    for (int row = 0; row < tensors[i].rows(); ++row)
      std::copy_n(tensors[i].Row(row), columns, &flat[places[i].offset + row * columns]);
  }
}

// Keeps one partial sum for each value of a cache line, so that the loop can be vectorised.
double SumOfSquares(std::span<const float> lines) {
  std::array<float, kLine> sums{};
  for (size_t line = 0; line < lines.size(); line += kLine) {
    for (size_t i = 0; i < kLine; ++i) sums[i] += lines[line + i] * lines[line + i];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Network::Network(const policy::graph::Graph& graph, std::span<const TensorPlace> places,
                 const State& state)
    : places_(places),
      mlp_(graph, Load(places, state.parameters)),
      first_moments_(Load(places, state.first_moments)),
      second_moments_(Load(places, state.second_moments)) {}

void Network::ReserveChunks(int count) {
  while (std::ssize(chunks_) < count) chunks_.emplace_back(mlp_.MakePass(), mlp_.parameters());
}

// The padding has no gradient, so it stays zero.
void Network::Step(int chunks, int64_t samples, double max_norm, double rate, int64_t step) {
  Tensors& total = chunks_.front().gradient;
  double squares = 0;
  for (size_t tensor = 0; tensor < total.size(); ++tensor) {
    const std::span<float> sum = total[tensor].All();
    for (int chunk = 1; chunk < chunks; ++chunk)
      std::ranges::transform(sum, chunks_[chunk].gradient[tensor].All(), sum.begin(), std::plus());
    Symmetrize(places_[tensor], sum.data(), total[tensor].stride());
    squares += SumOfSquares(sum);
  }
  const auto count = static_cast<double>(samples);
  const auto scale =
      static_cast<float>(std::min(max_norm / (std::sqrt(squares) / count + 1e-6), 1.0) / count);
  const auto steps = static_cast<double>(step);
  const auto step_size = static_cast<float>(rate / (1 - std::pow(kAdamBeta1, steps)));
  const auto correction = static_cast<float>(1 / (1 - std::pow(kAdamBeta2, steps)));
  for (size_t tensor = 0; tensor < total.size(); ++tensor) {
    const std::span<const float> gradients = total[tensor].All();
    const std::span<float> first = first_moments_[tensor].All();
    const std::span<float> second = second_moments_[tensor].All();
    const std::span<float> values = mlp_.parameters()[tensor].All();
    for (size_t i = 0; i < values.size(); ++i) {
      const float gradient = scale * gradients[i];
      first[i] += float{1 - kAdamBeta1} * (gradient - first[i]);
      second[i] += float{1 - kAdamBeta2} * (gradient * gradient - second[i]);
      values[i] -= step_size * first[i] / (std::sqrt(correction * second[i]) + float{kAdamEpsilon});
    }
  }
  mlp_.Transpose();
}

void Network::Save(State& state) {
  Store(places_, mlp_.parameters(), state.parameters);
  Store(places_, first_moments_, state.first_moments);
  Store(places_, second_moments_, state.second_moments);
}

}  // namespace landfall::ppo::cpu
