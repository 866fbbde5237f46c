// A block's table, as the vector code sees it.
#if defined(LANDFALL_LANES_TABLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_TABLE_INL_H
#undef LANDFALL_LANES_TABLE_INL_H
#else
#define LANDFALL_LANES_TABLE_INL_H
#endif

#include "sim/engine/lanes/plan.h"
#include "sim/engine/lanes/simd/spatial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

class Table {
 public:
  // Every lane starts with the nominal parameters, and with all else 0.
  explicit Table(const Plan& plan) : layout_(plan.layout), rows_(plan.layout.rows) {
    for (int row = 0; row < layout_.rows; ++row) rows_[row] = 0;
    for (const auto& [field, rows, columns] : ParameterArrays()) {
      for (int i = 0; i < plan.model.*rows * columns; ++i)
        rows_[layout_.Parameter(field) + i] = static_cast<float>((plan.model.*field)[i]);
    }
  }

  // The array that begins at `row`.
  [[nodiscard]] Real* At(ptrdiff_t row) const { return &rows_[row]; }
  // It searches for the array, so keep the result.
  [[nodiscard]] const Real* Parameter(ModelPatch::Field field) const {
    return At(layout_.Parameter(field));
  }
  [[nodiscard]] Column ColumnOf(int lane) const { return {&InLane(rows_[0], lane), kWidth}; }

  // What to add to a position from the origin of tree `from` to measure it from that of tree `to`.
  [[nodiscard]] Vec3 Shift(ptrdiff_t from, ptrdiff_t to) const {
    return Load3(At(layout_.tree_origin + 3 * from)) - Load3(At(layout_.tree_origin + 3 * to));
  }

  // The value of a weighted sum of joints, and its rate of change.
  [[nodiscard]] Real ValueOf(const Plan::JointSum& sum) const {
    return Weighted(sum.weights, sum.positions, At(layout_.position));
  }
  [[nodiscard]] Real RateOf(const Plan::JointSum& sum) const {
    return Weighted(sum.weights, sum.dofs, At(layout_.velocity));
  }

 private:
  static Real Weighted(const std::vector<float>& weights, const std::vector<int>& indices,
                       const Real* values) {
    Real sum = 0;
    for (size_t i = 0; i < weights.size(); ++i) sum = MulAdd(weights[i], values[indices[i]], sum);
    return sum;
  }

  const TableLayout& layout_;
  Buffer<Real> rows_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
