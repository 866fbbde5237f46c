// MuJoCo's inertia-based fluid model.
#if defined(LANDFALL_LANES_FLUID_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_FLUID_INL_H
#undef LANDFALL_LANES_FLUID_INL_H
#else
#define LANDFALL_LANES_FLUID_INL_H
#endif

#include <numbers>

#include "sim/engine/lanes/simd/spatial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// The drag on the solid box that has a body's mass and principal `moments`. `motion` is that of the
// centre of mass against the wind. It and the result are along the principal axes.
inline Spatial FluidForce(const mjOption& options, Real mass, const Vec3& moments,
                          const Spatial& motion) {
  const Real per_moment = 6 / Max(mass, mjMINVAL);
  const Vec3 squares = Vec3{Max(moments.y + moments.z - moments.x, mjMINVAL),
                            Max(moments.x + moments.z - moments.y, mjMINVAL),
                            Max(moments.x + moments.y - moments.z, mjMINVAL)} *
                       per_moment;
  const Vec3 sides = {Sqrt(squares.x), Sqrt(squares.y), Sqrt(squares.z)};
  const Vec3 fourths = Scale(squares, squares);
  const Real diameter = (sides.x + sides.y + sides.z) / 3;
  const Real viscous =
      diameter * static_cast<float>(std::numbers::pi * std::max(options.viscosity, 0.0));
  const auto density = static_cast<float>(std::max(options.density, 0.0));

  const Vec3 areas = {sides.y * sides.z, sides.x * sides.z, sides.x * sides.y};
  const Vec3 paddles =
      Scale(sides, {fourths.y + fourths.z, fourths.x + fourths.z, fourths.x + fourths.y});
  const Vec3 torque = MulAdd(Scale(paddles, Scale(motion.angular, Abs(motion.angular))),
                             density / 64, motion.angular * (viscous * diameter * diameter));
  const Vec3 force = MulAdd(Scale(areas, Scale(motion.linear, Abs(motion.linear))), density / 2,
                            motion.linear * (3 * viscous));
  const Mask has_mass = mass >= mjMINVAL;
  return {Select(has_mass, -torque, {}), Select(has_mass, -force, {})};
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
