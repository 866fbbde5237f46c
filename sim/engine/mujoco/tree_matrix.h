#pragma once

#include <mujoco/mujoco.h>

#include <span>
#include <vector>

namespace landfall::sim {

// A symmetric positive definite matrix whose entry (i, j) is zero unless one of the two indices is
// the other's ancestor in a forest. Its factors L' D L have no further entries (Featherstone,
// 2005).
class TreeMatrix {
 public:
  // Rows are worked on in whole blocks: they are too short for loops with remainders to pay.
  static constexpr int kBlock = 4;
  static size_t Padded(size_t size) { return (size + kBlock - 1) / kBlock * kBlock; }

  // A parent comes before its children, and a root's is -1.
  explicit TreeMatrix(std::span<const int> parents);

  // From a root down to `index` itself.
  [[nodiscard]] std::span<const int> Chain(int index) const {
    return std::span(columns_).subspan(starts_[index], depths_[index] + 1);
  }

  // The forest must be the model's own, or one single chain.
  void SetToInertia(const mjModel& model, const mjData& data);
  // Adds weight * v v', where v has `values` along Chain(index) and is otherwise zero.
  // They must be Padded.
  void AddOuterProduct(int index, const double* values, double weight);

  // Replaces the matrix with its factors, which the two after it use.
  void Factor();
  // In place.
  void Solve(std::span<double> vector) const;
  // v' A v
  [[nodiscard]] double QuadraticForm(std::span<const double> vector) const;

 private:
  [[nodiscard]] int size() const { return static_cast<int>(inverse_diagonal_.size()); }
  [[nodiscard]] double TimesAncestors(int row, std::span<const double> vector) const;

  // Row i is values_[starts_[i]] onwards, one for each of Chain(i). An ancestor's chain is the
  // start of its descendants', so rows line up without looking at the columns.
  std::vector<int> starts_;
  std::vector<int> depths_;
  std::vector<int> columns_;
  std::vector<double> values_;
  std::vector<double> inverse_diagonal_;
};

}  // namespace landfall::sim
