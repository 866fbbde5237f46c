// The costs of contacts with friction.
//
// A cone takes a contact's residual as the normal, the two tangents and, with a size of 6, the
// torsion and the two rolls. Each is scaled by its entry in Material::scales, which makes the cone
// round. A direction that the contact lacks has the scale 0.
#if defined(LANDFALL_LANES_CONES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_CONES_INL_H
#undef LANDFALL_LANES_CONES_INL_H
#else
#define LANDFALL_LANES_CONES_INL_H
#endif

#include "sim/engine/lanes/simd/softness-inl.h"
#include "sim/engine/lanes/simd/spatial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// What a pair's contacts have in common.
struct Material {
  Softness softness;
  Vector<6> scales;
  // It gives a cone's stiffness as StiffnessOf(impedance, inverse_weight), up to `stiffest`.
  Real inverse_weight;
  Real stiffest;
};

// Each direction of friction has two edges, normal + tangent and normal - tangent. Each edge is a
// one-sided quadratic.
template <size_t kCount>
struct PyramidalCone {
  static constexpr size_t kSize = kCount;

  // The Hessian has only a diagonal and a first row, which is stored without its first entry.
  struct Hessian {
    [[nodiscard]] HWY_INLINE Vector<kSize> Times(const Vector<kSize>& vector) const {
      Vector<kSize> product;
      product[0] = diagonal[0] * vector[0];
      HWY_UNROLL(6)
      for (size_t k = 1; k < kSize; ++k) {
        product[0] = MulAdd(first_row[k], vector[k], product[0]);
        product[k] = MulAdd(first_row[k], vector[0], diagonal[k] * vector[k]);
      }
      return product;
    }

    Vector<kSize> diagonal;
    Vector<kSize> first_row;
  };

  HWY_INLINE void Set(Real new_stiffness, const Material& /*material*/, int dimension) {
    stiffness = new_stiffness;
    rolls = dimension == 6;
  }

  [[nodiscard]] HWY_INLINE Real StiffnessAlong(size_t k) const {
    return k < 4 || rolls ? stiffness : 0;
  }

  HWY_INLINE Hessian Linearize(const Vector<kSize>& residual, Vector<kSize>& gradient) const {
    Hessian hessian;
    hessian.diagonal[0] = gradient[0] = 0;
    HWY_UNROLL(6)
    for (size_t k = 1; k < kSize; ++k) {
      const Real plus = residual[0] + residual[k];
      const Real minus = residual[0] - residual[k];
      const Real on_plus = Where(plus < 0, StiffnessAlong(k));
      const Real on_minus = Where(minus < 0, StiffnessAlong(k));
      gradient[0] = MulAdd(on_plus, plus, MulAdd(on_minus, minus, gradient[0]));
      gradient[k] = NegMulAdd(on_minus, minus, on_plus * plus);
      hessian.diagonal[k] = on_plus + on_minus;
      hessian.first_row[k] = on_plus - on_minus;
      hessian.diagonal[0] += hessian.diagonal[k];
    }
    return hessian;
  }

  HWY_INLINE void AddLineCost(const Vector<kSize>& residual, const Vector<kSize>& change,
                              Real length, LineCost& cost) const {
    Real slope = 0;
    Real curvature = 0;
    Mask has_switched{};
    HWY_UNROLL(6)
    for (size_t k = 1; k < kSize; ++k) {
      if (k >= 4 && !rolls) break;
      HWY_UNROLL(2)
      for (int side = 0; side < 2; ++side) {
        const Real before = side == 0 ? residual[0] + residual[k] : residual[0] - residual[k];
        const Real rate = side == 0 ? change[0] + change[k] : change[0] - change[k];
        const Real after = MulAdd(rate, length, before);
        const Real pressing_rate = Where(after < 0, rate);
        slope = MulAdd(pressing_rate, after, slope);
        curvature = MulAdd(pressing_rate, rate, curvature);
        has_switched |= (after < 0) ^ (before < 0);
      }
    }
    cost.slope = MulAdd(stiffness, slope, cost.slope);
    cost.curvature = MulAdd(stiffness, curvature, cost.curvature);
    cost.has_switched |= has_switched & (stiffness > 0);
  }

  // It is 0 in the lanes that do not have the contact.
  Real stiffness;
  bool rolls;
};

// The cost is the squared distance from the cone in which a contact opens. It is 0 inside that
// cone, a plain quadratic where the contact sticks, and curved in between, where it slips.
template <size_t kCount>
struct EllipticCone {
  static constexpr size_t kSize = kCount;

  struct Hessian {
    [[nodiscard]] HWY_INLINE Vector<kSize> Times(const Vector<kSize>& vector) const {
      Real along = slip[1] * vector[1];
      HWY_UNROLL(6)
      for (size_t k = 2; k < kSize; ++k) along = MulAdd(slip[k], vector[k], along);
      Vector<kSize> product;
      product[0] = normal * NegMulAdd(friction, along, vector[0]);
      const Real relief = MulAdd(friction, product[0], tangential * along);
      HWY_UNROLL(6)
      for (size_t k = 1; k < kSize; ++k)
        product[k] = NegMulAdd(slip[k], relief, tangential * vector[k]);
      return product;
    }

    Real normal;
    Real tangential;
    Real friction;
    // From entry 1 on, the unit direction of slip, or 0 if there is none.
    Vector<kSize> slip;
  };

  struct Zone {
    // The length of the residual's frictional part.
    Real tangent;
    Mask sticks;
    Mask slips;
  };

  HWY_INLINE void Set(Real new_stiffness, const Material& material, int /*dimension*/) {
    stiffness = new_stiffness;
    friction = material.scales[0];
    slipping_stiffness = stiffness / MulAdd(friction, friction, 1);
  }

  [[nodiscard]] HWY_INLINE Zone ZoneOf(const Vector<kSize>& residual) const {
    Real square = residual[1] * residual[1];
    HWY_UNROLL(6)
    for (size_t k = 2; k < kSize; ++k) square = MulAdd(residual[k], residual[k], square);
    const Real tangent = Sqrt(square);
    const Mask presses = (stiffness > 0) & (residual[0] < friction * tangent);
    const Mask sticks = presses & (MulAdd(friction, residual[0], tangent) <= 0);
    return {tangent, sticks, presses & !sticks};
  }

  HWY_INLINE Hessian Linearize(const Vector<kSize>& residual, Vector<kSize>& gradient) const {
    return Linearize(ZoneOf(residual), residual, gradient);
  }

  HWY_INLINE Hessian Linearize(const Zone& zone, const Vector<kSize>& residual,
                               Vector<kSize>& gradient) const {
    const Real per_tangent = Where(zone.slips, 1 / Max(zone.tangent, kTiny));
    const Real sticking = Where(zone.sticks, stiffness);
    Hessian hessian;
    hessian.friction = friction;
    hessian.normal = Select(zone.slips, slipping_stiffness, sticking);
    gradient[0] =
        hessian.normal * NegMulAdd(friction, Where(zone.slips, zone.tangent), residual[0]);
    hessian.tangential = NegMulAdd(friction * gradient[0], per_tangent, sticking);
    HWY_UNROLL(6)
    for (size_t k = 1; k < kSize; ++k) {
      hessian.slip[k] = residual[k] * per_tangent;
      gradient[k] = hessian.tangential * residual[k];
    }
    return hessian;
  }

  HWY_INLINE void AddLineCost(const Vector<kSize>& residual, const Vector<kSize>& change,
                              Real length, LineCost& cost) const {
    Vector<kSize> moved = residual;
    AddScaled(change, length, moved);
    const Zone before = ZoneOf(residual);
    const Zone after = ZoneOf(moved);
    Vector<kSize> gradient;
    const Hessian hessian = Linearize(after, moved, gradient);
    cost.slope = Dot(gradient, change, cost.slope);
    cost.curvature = Dot(hessian.Times(change), change, cost.curvature);
    cost.has_switched |= (before.sticks ^ after.sticks) | (before.slips ^ after.slips);
    cost.is_curved |= after.slips;
  }

  // It is 0 in the lanes that do not have the contact.
  Real stiffness;
  Real slipping_stiffness;
  Real friction;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
