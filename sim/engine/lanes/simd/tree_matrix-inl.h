// The mass matrix and the solver's Hessian.
#if defined(LANDFALL_LANES_TREE_MATRIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_TREE_MATRIX_INL_H
#undef LANDFALL_LANES_TREE_MATRIX_INL_H
#else
#define LANDFALL_LANES_TREE_MATRIX_INL_H
#endif

#include <span>
#include <utility>
#include <vector>

#include "sim/engine/lanes/simd/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// Makes the dofs, which are in rising order, lie on one chain of the forest that `parents`
// describes. Every ancestor of a dof remains one.
inline void JoinIntoChain(std::span<const int> dofs, std::span<int> parents) {
  for (size_t i = 1; i < dofs.size(); ++i) {
    for (int deeper = dofs[i], other = dofs[i - 1]; other >= 0 && deeper != other;) {
      if (parents[deeper] < other) std::swap(parents[deeper], other);
      deeper = parents[deeper];
    }
  }
}

// A symmetric matrix whose entries lie between each dof and its ancestors in a forest. Its
// factorisation L' D L has the same entries. A row holds those of the ancestors, from the root
// down, and then the diagonal.
//
// A larger forest adds only entries that are 0, and dofs are always eliminated from last to first.
// So a lane's result stays the same when another lane's contact makes the forest larger.
class TreeMatrix {
 public:
  // With `can_grow`, there is room for any forest.
  TreeMatrix(std::span<const int> parents, bool can_grow)
      : size_(static_cast<int>(parents.size())),
        parents_(size_),
        depths_(size_),
        starts_(size_ + 1),
        columns_(size_ * (size_ + 1) / 2),
        values_(can_grow ? columns_.size() : Index(parents)) {
    Index(parents);
  }

  // The values are undefined afterwards.
  void Reshape(std::span<const int> parents) {
    if (!std::ranges::equal(parents, parents_)) Index(parents);
  }

  // The number of a dof's ancestors, which is its place in its own row and in those below it.
  [[nodiscard]] const int* depths() const { return depths_.data(); }
  [[nodiscard]] Real* Row(int dof) const { return &values_[starts_[dof]]; }
  [[nodiscard]] const int* ColumnsOf(int dof) const { return &columns_[starts_[dof]]; }
  [[nodiscard]] Real& Diagonal(int dof) const { return Row(dof)[depths_[dof]]; }

  // The other's forest must be part of this one's.
  void CopyFrom(const TreeMatrix& other) {
    const int entries = starts_[size_];
    Real* values = values_.data();
    const Real* others = other.values_.data();
    if (entries == other.starts_[size_]) {
      for (int i = 0; i < entries; ++i) values[i] = others[i];
      return;
    }
    for (int i = 0; i < entries; ++i) values[i] = 0;
    for (int dof = 0; dof < size_; ++dof) {
      Real* row = Row(dof);
      for (int i = other.starts_[dof]; i < other.starts_[dof + 1]; ++i)
        row[depths_[other.columns_[i]]] = others[i];
    }
  }

  void Multiply(const Real* vector, Real* product) const {
    for (int dof = 0; dof < size_; ++dof) {
      const Real* row = Row(dof);
      const int* columns = ColumnsOf(dof);
      const int depth = depths_[dof];
      const Real own = vector[dof];
      Real sum = row[depth] * own;
      for (int k = 0; k < depth; ++k) {
        sum = MulAdd(row[k], vector[columns[k]], sum);
        product[columns[k]] = MulAdd(row[k], own, product[columns[k]]);
      }
      product[dof] = sum;
    }
  }

  // Replaces `vector` by the matrix's inverse times it, and the matrix by its factors. `inertia`
  // is a matrix that this one exceeds, which bounds the pivots that rounding could wipe out.
  void Solve(const TreeMatrix& inertia, Real* vector) {
    for (int dof = size_ - 1; dof >= 0; --dof) {
      const Real inverse = 1 / Max(Diagonal(dof), inertia.Diagonal(dof) * 1e-7F);
      Eliminate(dof, depths_[dof], inverse, vector);
    }
    for (int dof = 0; dof < size_; ++dof) {
      const Real* row = Row(dof);
      const int* columns = ColumnsOf(dof);
      Real value = vector[dof];
      for (int k = 0, depth = depths_[dof]; k < depth; ++k)
        value = NegMulAdd(row[k], vector[columns[k]], value);
      vector[dof] = value;
    }
  }

 private:
  // A row with fewer ancestors than this is eliminated by unrolled code, which keeps it in
  // registers.
  static constexpr int kUnrolledDepths = 15;

  // Takes a dof out of its ancestors' equations. `inverse` is that of its pivot.
  template <int kDepth = 0>
  HWY_INLINE void Eliminate(int dof, int depth, Real inverse, Real* vector) {
    Real* row = Row(dof);
    const int* columns = ColumnsOf(dof);
    const int* starts = starts_.data();
    Real* values = values_.data();
    const Real own = vector[dof];
    if constexpr (kDepth == kUnrolledDepths) {
      for (int k = depth - 1; k >= 0; --k) {
        const Real ratio = row[k] * inverse;
        Real* above = values + starts[columns[k]];
        for (int l = 0; l <= k; ++l) above[l] = NegMulAdd(ratio, row[l], above[l]);
        row[k] = ratio;
        vector[columns[k]] = NegMulAdd(ratio, own, vector[columns[k]]);
      }
    } else if (depth > kDepth) {
      return Eliminate<kDepth + 1>(dof, depth, inverse, vector);
    } else {
      Vector<kUnrolledDepths> entries;
      HWY_UNROLL(16)
      for (int k = 0; k < kDepth; ++k) entries[k] = row[k];
      HWY_UNROLL(16)
      for (int k = kDepth - 1; k >= 0; --k) {
        const int column = columns[k];
        const Real ratio = entries[k] * inverse;
        Real* above = values + starts[column];
        HWY_UNROLL(16)
        for (int l = 0; l <= k; ++l) above[l] = NegMulAdd(ratio, entries[l], above[l]);
        row[k] = ratio;
        vector[column] = NegMulAdd(ratio, own, vector[column]);
      }
    }
    vector[dof] = own * inverse;
  }

  // Returns the number of entries.
  size_t Index(std::span<const int> parents) {
    std::ranges::copy(parents, parents_.begin());
    for (int dof = 0; dof < size_; ++dof) {
      const int parent = parents[dof];
      depths_[dof] = parent < 0 ? 0 : depths_[parent] + 1;
      starts_[dof + 1] = starts_[dof] + depths_[dof] + 1;
      if (parent >= 0) std::copy_n(ColumnsOf(parent), depths_[dof], &columns_[starts_[dof]]);
      columns_[starts_[dof + 1] - 1] = dof;
    }
    return starts_[size_];
  }

  int size_;
  std::vector<int> parents_;
  std::vector<int> depths_;
  std::vector<int> starts_;
  std::vector<int> columns_;
  Buffer<Real> values_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
