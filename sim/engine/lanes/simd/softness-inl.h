// MuJoCo's soft constraints, and what the solver asks of each.
//
// A constraint's residual is its acceleration less its reference acceleration. Its cost is a convex
// function of that residual, and its force is the negative gradient of the cost.
#if defined(LANDFALL_LANES_SOFTNESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_SOFTNESS_INL_H
#undef LANDFALL_LANES_SOFTNESS_INL_H
#else
#define LANDFALL_LANES_SOFTNESS_INL_H
#endif

#include "sim/engine/lanes/simd/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// What solref and solimp mean.
class Softness {
 public:
  Softness() = default;

  Softness(const Plan& plan, Vector<mjNREF> solref, const Vector<mjNIMP>& solimp) {
    const Real first = Clamp(solimp[0], mjMINIMP, mjMAXIMP);
    const Real last = Clamp(solimp[1], mjMINIMP, mjMAXIMP);
    const Mask is_flat = solimp[2] <= mjMINVAL;
    least_ = Select(is_flat, (first + last) * 0.5F, first);
    rise_ = last - first;
    per_width_ = Where(!is_flat, 1 / Max(solimp[2], mjMINVAL));
    midpoint_ = Clamp(solimp[3], mjMINIMP, mjMAXIMP);
    power_ = Max(solimp[4], 1);

    // MuJoCo replaces a solref whose signs differ by its default.
    const Mask is_mixed = (solref[0] > 0) ^ (solref[1] > 0);
    solref = {Select(is_mixed, 0.02F, solref[0]), Select(is_mixed, 1, solref[1])};
    const Mask is_direct = solref[0] <= 0;
    const auto shortest_s =
        static_cast<float>(plan.Disables(mjDSBL_REFSAFE) ? 0 : 2 * plan.model.opt.timestep);
    const Real time = last * Max(solref[0], shortest_s);
    const Real period = time * solref[1];
    spring_ = Select(is_direct, -solref[0] / (last * last), 1 / Max(period * period, mjMINVAL));
    damper_ = Select(is_direct, -solref[1] / last, 2 / Max(time, mjMINVAL));
  }

  // For parameters that are the same in every lane.
  static Softness Of(const Plan& plan, const double* solrefs, const double* solimps, ptrdiff_t id) {
    Vector<mjNREF> solref;
    Vector<mjNIMP> solimp;
    for (int i = 0; i < mjNREF; ++i) solref[i] = static_cast<float>(solrefs[mjNREF * id + i]);
    for (int i = 0; i < mjNIMP; ++i) solimp[i] = static_cast<float>(solimps[mjNIMP * id + i]);
    return {plan, solref, solimp};
  }

  // MuJoCo's impedance d, from 0 to 1, of a constraint that is violated by `error`.
  [[nodiscard]] HWY_INLINE Real Impedance(Real error) const {
    const Real x = Min(Abs(error) * per_width_, 1);
    // The curve is two power laws that meet at the midpoint, the second one turned upside down.
    const Mask is_early = x <= midpoint_;
    const Real span = Select(is_early, midpoint_, 1 - midpoint_);
    const Real share = Select(is_early, x, 1 - x) / span;
    Real curve = share * share;
    if (const Mask is_square = Equal(power_, 2); Any(!is_square))
      curve = Select(is_square, curve, Pow(Max(share, kLeastShare), power_));
    return MulAdd(Select(is_early, curve * span, NegMulAdd(curve, span, 1)), rise_, least_);
  }

  // The residual at no acceleration.
  [[nodiscard]] HWY_INLINE Real Offset(Real impedance, Real error, Real speed) const {
    return MulAdd(spring_ * impedance, error, damper_ * speed);
  }
  [[nodiscard]] HWY_INLINE Real damper() const { return damper_; }

 private:
  static constexpr float kLeastShare = 1e-10F;

  Real least_, rise_, per_width_, midpoint_, power_;
  Real spring_, damper_;
};

// MuJoCo's D, the curvature of a constraint's cost. `inverse_weight` estimates the acceleration
// that a unit force gives it.
HWY_INLINE Real StiffnessOf(Real impedance, Real inverse_weight) {
  return impedance / Max((1 - impedance) * inverse_weight, mjMINVAL);
}

// The cost along the Newton step, at one step length.
struct LineCost {
  // Its first and second derivatives.
  Real slope;
  Real curvature;
  // The lanes in which a constraint is on another piece of its cost than at the start, and those in
  // which one is on a piece that is not quadratic.
  Mask has_switched;
  Mask is_curved;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
