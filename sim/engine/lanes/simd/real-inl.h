// One number in each lane. The files of this folder are compiled once for each instruction set, so
// they have Highway's include guards.
//
// Results must not depend on the width of a vector or on the other lanes. So every multiply-add is
// explicit, no reciprocal is approximate, and whatever is skipped because no lane needs it would
// have added exactly 0.
#if defined(LANDFALL_LANES_REAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_REAL_INL_H
#undef LANDFALL_LANES_REAL_INL_H
#else
#define LANDFALL_LANES_REAL_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/engine/lanes/block.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
inline constexpr int kWidth = hn::MaxLanes(Floats());

// Like a float, it has no value until it is given one, and `Real{}` is 0.
struct alignas(kWidth * sizeof(float)) Real {
  Real() = default;
  // NOLINTBEGIN(google-explicit-constructor): formulas mix lanes and constants.
  HWY_INLINE Real(float value) : raw(hn::Set(Floats(), value)) {}
  HWY_INLINE Real(hn::Vec<Floats> lanes) : raw(lanes) {}
  // NOLINTEND(google-explicit-constructor)

  hn::Vec<Floats> raw;
};

// One truth value in each lane. `Mask{}` is false in all.
struct alignas(sizeof(hn::Mask<Floats>)) Mask {
  hn::Mask<Floats> raw;
};

HWY_INLINE Real operator+(Real a, Real b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Real operator-(Real a, Real b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Real operator*(Real a, Real b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Real operator/(Real a, Real b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Real operator-(Real a) { return hn::Neg(a.raw); }
HWY_INLINE void operator+=(Real& a, Real b) { a = a + b; }
HWY_INLINE void operator-=(Real& a, Real b) { a = a - b; }
// a b + c, and c - a b.
HWY_INLINE Real MulAdd(Real a, Real b, Real c) { return hn::MulAdd(a.raw, b.raw, c.raw); }
HWY_INLINE Real NegMulAdd(Real a, Real b, Real c) { return hn::NegMulAdd(a.raw, b.raw, c.raw); }
HWY_INLINE Real Abs(Real a) { return hn::Abs(a.raw); }
HWY_INLINE Real Sqrt(Real a) { return hn::Sqrt(a.raw); }
HWY_INLINE Real Floor(Real a) { return hn::Floor(a.raw); }
HWY_INLINE Real Min(Real a, Real b) { return hn::Min(a.raw, b.raw); }
HWY_INLINE Real Max(Real a, Real b) { return hn::Max(a.raw, b.raw); }
HWY_INLINE Real Clamp(Real a, Real low, Real high) { return Min(Max(a, low), high); }

HWY_INLINE Mask operator<(Real a, Real b) { return {hn::Lt(a.raw, b.raw)}; }
HWY_INLINE Mask operator<=(Real a, Real b) { return {hn::Le(a.raw, b.raw)}; }
HWY_INLINE Mask operator>(Real a, Real b) { return b < a; }
HWY_INLINE Mask operator>=(Real a, Real b) { return b <= a; }
HWY_INLINE Mask Equal(Real a, Real b) { return {hn::Eq(a.raw, b.raw)}; }
HWY_INLINE Mask operator&(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Mask operator|(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
HWY_INLINE Mask operator^(Mask a, Mask b) { return {hn::Xor(a.raw, b.raw)}; }
HWY_INLINE Mask operator!(Mask a) { return {hn::Not(a.raw)}; }
HWY_INLINE void operator&=(Mask& a, Mask b) { a = a & b; }
HWY_INLINE void operator|=(Mask& a, Mask b) { a = a | b; }
HWY_INLINE bool Any(Mask mask) { return !hn::AllFalse(Floats(), mask.raw); }
HWY_INLINE LaneSet SetOf(Mask mask) {
  return static_cast<LaneSet>(hn::BitsFromMask(Floats(), mask.raw));
}
HWY_INLINE Mask MaskOf(LaneSet lanes) {
  const std::array<uint8_t, 8> bytes = {static_cast<uint8_t>(lanes),
                                        static_cast<uint8_t>(lanes >> 8)};
  return {hn::LoadMaskBits(Floats(), bytes.data())};
}

HWY_INLINE Real Select(Mask mask, Real yes, Real no) {
  return hn::IfThenElse(mask.raw, yes.raw, no.raw);
}
// `value` where the mask is true, and 0 elsewhere.
HWY_INLINE Real Where(Mask mask, Real value) { return hn::IfThenElseZero(mask.raw, value.raw); }
// `size` with the sign of `sign`, where both zeros count as positive.
HWY_INLINE Real WithSign(Real size, Real sign) { return Select(sign < 0, -size, size); }

HWY_INLINE void SinCos(Real angle, Real& sine, Real& cosine) {
  hn::SinCos(Floats(), angle.raw, sine.raw, cosine.raw);
}
// For a positive base.
inline Real Pow(Real base, Real exponent) {
  return hn::Exp(Floats(), (exponent * hn::Log(Floats(), base.raw)).raw);
}

// values[row * columns + column], where `row` and `column` are whole numbers. A lane outside `mask`
// reads values[0], whatever its indices are.
HWY_INLINE Real Gather(Mask mask, const float* values, Real row, int columns, Real column) {
  const auto index =
      hn::MulAdd(hn::ConvertInRangeTo(Ints(), Where(mask, row).raw), hn::Set(Ints(), columns),
                 hn::ConvertInRangeTo(Ints(), Where(mask, column).raw));
  return hn::GatherIndex(Floats(), values, index);
}

HWY_INLINE float& InLane(Real& value, int lane) { return reinterpret_cast<float*>(&value)[lane]; }
HWY_INLINE float InLane(const Real& value, int lane) {
  return reinterpret_cast<const float*>(&value)[lane];
}

// Aligned memory for values that need no constructor. It is not cleared, so the pages of a generous
// capacity cost nothing until they are used.
template <typename T>
class Buffer {
 public:
  explicit Buffer(size_t size)
      : bytes_(hwy::AllocateAligned<uint8_t>(std::max<size_t>(size, 1) * sizeof(T))) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(bytes_.get()); }
  T& operator[](ptrdiff_t index) const { return data()[index]; }

 private:
  hwy::AlignedFreeUniquePtr<uint8_t[]> bytes_;  // NOLINT(modernize-avoid-c-arrays)
};

template <size_t kSize>
using Vector = std::array<Real, kSize>;

template <size_t kSize>
HWY_INLINE Real Dot(const Vector<kSize>& a, const Vector<kSize>& b, Real sum) {
  HWY_UNROLL(6)
  for (size_t i = 0; i < kSize; ++i) sum = MulAdd(a[i], b[i], sum);
  return sum;
}

template <size_t kSize>
HWY_INLINE Real Dot(const Vector<kSize>& a, const Vector<kSize>& b) {
  Real sum = a[0] * b[0];
  HWY_UNROLL(6)
  for (size_t i = 1; i < kSize; ++i) sum = MulAdd(a[i], b[i], sum);
  return sum;
}

// sum += scale * values.
template <size_t kSize>
HWY_INLINE void AddScaled(const Vector<kSize>& values, Real scale, Vector<kSize>& sum) {
  HWY_UNROLL(6)
  for (size_t i = 0; i < kSize; ++i) sum[i] = MulAdd(values[i], scale, sum[i]);
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
