#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

namespace landfall::sim {

// A symmetric positive definite matrix whose entry (i, j) is zero unless one of the two indices is
// the other's ancestor in a forest. Its factorization L' D L has no fill-in (Featherstone, 2005).
class TreeMatrix {
 public:
  // Rows are padded and processed in whole blocks, because they are too short for a remainder loop
  // to pay off.
  static constexpr int kBlock = 4;
  static size_t Padded(size_t size) { return (size + kBlock - 1) / kBlock * kBlock; }

  // `parents` has the parent of each index, or -1 for a root. A parent must come before its
  // children.
  explicit TreeMatrix(std::span<const int> parents);

  // The indices on the path from a root down to `index`, including both.
  [[nodiscard]] std::span<const int> Chain(int index) const {
    return std::span(columns_).subspan(starts_[index], depths_[index] + 1);
  }

  // Sets the matrix to the joint-space inertia. The forest must be the model's tree of degrees of
  // freedom, or a single chain.
  void SetToInertia(const mjModel& model, const mjData& data);
  // Adds weight * v v', where v has `values` along Chain(index) and is otherwise zero. `values`
  // must be readable up to the Padded length of that chain.
  void AddOuterProduct(int index, const double* values, double weight);

  // Replaces the matrix with its factors. Call it before Solve and QuadraticForm.
  void Factor();
  // Overwrites `vector` with A^-1 times it, where A is the matrix.
  void Solve(std::span<double> vector) const;
  // Returns v' A v, where v is `vector`.
  [[nodiscard]] double QuadraticForm(std::span<const double> vector) const;

 private:
  [[nodiscard]] int size() const { return static_cast<int>(inverse_diagonal_.size()); }
  [[nodiscard]] double TimesAncestors(int row, std::span<const double> vector) const;

  // Row i starts at values_[starts_[i]] and has one entry for each index of Chain(i). An ancestor's
  // chain is a prefix of its descendants' chains, so rows line up without a look at `columns_`.
  std::vector<int> starts_;
  std::vector<int> depths_;
  std::vector<int> columns_;
  std::vector<double> values_;
  std::vector<double> inverse_diagonal_;
};

}  // namespace landfall::sim
