// Constraints of one row each, as the solver sees them.
#if defined(LANDFALL_LANES_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_ROWS_INL_H
#undef LANDFALL_LANES_ROWS_INL_H
#else
#define LANDFALL_LANES_ROWS_INL_H
#endif

#include <span>

#include "sim/engine/lanes/simd/softness-inl.h"
#include "sim/engine/lanes/simd/tree_matrix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// The gradient of a row's cost is its stiffness times its residual, clamped to a range. That range
// is unbounded for an equality, symmetric for friction, and ends at 0 for a limit.
class Rows {
 public:
  struct Row {
    // In rising order. Without weights, there is one dof and its weight is 1.
    std::span<const int> dofs;
    const Real* weights;
    // It is 0 in the lanes that do not have this constraint.
    Real stiffness;
    Real low, high;
    Real residual;
    Real change;
  };

  explicit Rows(size_t capacity) : rows_(capacity) {}

  void Clear() { count_ = 0; }

  // `offset` is the residual at no acceleration.
  HWY_INLINE void Add(std::span<const int> dofs, const Real* weights, Real stiffness, Real low,
                      Real high, Real offset) {
    Row& row = rows_[count_++];
    row.dofs = dofs;
    row.weights = weights;
    row.stiffness = stiffness;
    row.low = low;
    row.high = high;
    row.residual = offset;
  }

  // These are the solver's calls. See Solver.
  void Join(std::span<int> parents) const {
    for (const Row& row : All()) JoinIntoChain(row.dofs, parents);
  }

  void Project(Mask /*busy*/, const Real* step) {
    for (Row& row : All()) {
      row.change = row.weights == nullptr ? step[row.dofs[0]] : 0;
      for (size_t i = 0; row.weights != nullptr && i < row.dofs.size(); ++i)
        row.change = MulAdd(row.weights[i], step[row.dofs[i]], row.change);
    }
  }

  void Advance(Mask /*busy*/, Real length) {
    for (Row& row : All()) row.residual = MulAdd(row.change, length, row.residual);
  }

  void Linearize(Mask /*busy*/, TreeMatrix& hessian, Real* gradient) const {
    for (const Row& row : All()) {
      const Real unclamped = row.stiffness * row.residual;
      const Real slope = Clamp(unclamped, row.low, row.high);
      const Real curvature = Where((unclamped > row.low) & (unclamped < row.high), row.stiffness);
      if (row.weights == nullptr) {
        gradient[row.dofs[0]] += slope;
        hessian.Diagonal(row.dofs[0]) += curvature;
        continue;
      }
      for (size_t i = 0; i < row.dofs.size(); ++i) {
        gradient[row.dofs[i]] = MulAdd(row.weights[i], slope, gradient[row.dofs[i]]);
        const Real weighted = row.weights[i] * curvature;
        for (size_t k = 0; k <= i; ++k) {
          Real& entry = hessian.Row(row.dofs[i])[hessian.depths()[row.dofs[k]]];
          entry = MulAdd(weighted, row.weights[k], entry);
        }
      }
    }
  }

  HWY_INLINE void AddLineCost(Mask /*busy*/, Real length, LineCost& cost) const {
    for (const Row& row : All()) {
      const Real before = row.stiffness * row.residual;
      const Real rate = row.stiffness * row.change;
      const Real after = MulAdd(rate, length, before);
      const Mask is_above = after > row.low;
      const Mask is_below = after < row.high;
      cost.slope = MulAdd(Clamp(after, row.low, row.high), row.change, cost.slope);
      cost.curvature = MulAdd(Where(is_above & is_below, rate), row.change, cost.curvature);
      cost.has_switched |= (is_above ^ (before > row.low)) | (is_below ^ (before < row.high));
    }
  }

 private:
  [[nodiscard]] std::span<Row> All() const { return {rows_.data(), rows_.data() + count_}; }

  Buffer<Row> rows_;
  int count_ = 0;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
