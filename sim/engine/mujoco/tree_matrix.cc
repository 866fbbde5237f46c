#include "sim/engine/mujoco/tree_matrix.h"

#include <algorithm>
#include <cstring>

namespace landfall::sim {
namespace {

// Adds scale * from to entries 0 to `last` of `to`. It also writes the rest of the last block,
// which is padding that no result depends on.
inline void AddScaled(double* to, const double* from, double scale, int last) {
  using Pair = double __attribute__((vector_size(16)));
  for (int block = 0; block <= last; block += TreeMatrix::kBlock) {
#pragma GCC unroll 2
    for (int i = block; i < block + TreeMatrix::kBlock; i += 2) {
      Pair sum;
      Pair term;
      std::memcpy(&sum, to + i, sizeof(sum));
      std::memcpy(&term, from + i, sizeof(term));
      sum += scale * term;
      std::memcpy(to + i, &sum, sizeof(sum));
    }
  }
}

}  // namespace

TreeMatrix::TreeMatrix(std::span<const int> parents)
    : starts_(parents.size()), depths_(parents.size()), inverse_diagonal_(parents.size()) {
  for (int i = 0; i < size(); ++i) {
    starts_[i] = static_cast<int>(columns_.size());
    for (int ancestor = i; ancestor >= 0; ancestor = parents[ancestor])
      columns_.insert(columns_.begin() + starts_[i], ancestor);
    depths_[i] = parents[i] < 0 ? 0 : depths_[parents[i]] + 1;
    columns_.resize(Padded(columns_.size()));
  }
  values_.resize(columns_.size());
}

void TreeMatrix::SetToInertia(const mjModel& model, const mjData& data) {
  std::ranges::fill(values_, 0);
  for (int i = 0; i < size(); ++i) {
    double* row = &values_[starts_[i]];
    const int end = model.M_rowadr[i] + model.M_rownnz[i];
    for (int at = model.M_rowadr[i]; at < end; ++at) row[depths_[model.M_colind[at]]] = data.M[at];
  }
}

void TreeMatrix::AddOuterProduct(int index, const double* values, double weight) {
  const std::span<const int> chain = Chain(index);
  for (int depth = 0; depth < std::ssize(chain); ++depth) {
    if (values[depth] != 0)
      AddScaled(&values_[starts_[chain[depth]]], values, weight * values[depth], depth);
  }
}

// Afterwards, row i holds row i of D L.
void TreeMatrix::Factor() {
  for (int i = size() - 1; i >= 0; --i) {
    const std::span<const int> chain = Chain(i);
    const double* row = &values_[starts_[i]];
    const double inverse = inverse_diagonal_[i] = 1 / row[depths_[i]];
    for (int depth = depths_[i] - 1; depth >= 0; --depth) {
      if (row[depth] != 0)
        AddScaled(&values_[starts_[chain[depth]]], row, -row[depth] * inverse, depth);
    }
  }
}

void TreeMatrix::Solve(std::span<double> vector) const {
  for (int i = size() - 1; i >= 0; --i) {
    const double known = vector[i] * inverse_diagonal_[i];
    for (int at = starts_[i]; at < starts_[i] + depths_[i]; ++at)
      vector[columns_[at]] -= values_[at] * known;
  }
  for (int i = 0; i < size(); ++i)
    vector[i] = (vector[i] - TimesAncestors(i, vector)) * inverse_diagonal_[i];
}

double TreeMatrix::QuadraticForm(std::span<const double> vector) const {
  double total = 0;
  for (int i = 0; i < size(); ++i) {
    const double sum = TimesAncestors(i, vector) + values_[starts_[i] + depths_[i]] * vector[i];
    total += inverse_diagonal_[i] * sum * sum;
  }
  return total;
}

inline double TreeMatrix::TimesAncestors(int row, std::span<const double> vector) const {
  double sum = 0;
  for (int at = starts_[row]; at < starts_[row] + depths_[row]; ++at)
    sum += values_[at] * vector[columns_[at]];
  return sum;
}

}  // namespace landfall::sim
