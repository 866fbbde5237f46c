// Collisions of spheres and capsules, which are points and segments with a radius. Each kernel
// returns the lanes that it leaves to MuJoCo, because the contact's normal is not well defined.
#if defined(LANDFALL_LANES_ROUNDED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_ROUNDED_INL_H
#undef LANDFALL_LANES_ROUNDED_INL_H
#else
#define LANDFALL_LANES_ROUNDED_INL_H
#endif

#include "sim/engine/lanes/simd/manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// A segment, by its middle, its unit direction and half its length.
struct Segment {
  Vec3 centre;
  Vec3 axis;
  Real half;
};

HWY_INLINE Segment CoreOf(const Shape& capsule) {
  return {capsule.centre, capsule.axes.z, capsule.size.y};
}

HWY_INLINE Vec3 NearestOn(const Segment& segment, const Vec3& point) {
  return MulAdd(segment.axis,
                Clamp(Dot(point - segment.centre, segment.axis), -segment.half, segment.half),
                segment.centre);
}

// The points at which two segments that are not parallel come closest.
HWY_INLINE std::array<Vec3, 2> NearestPoints(const Segment& first, const Segment& second) {
  const Vec3 across = Cross(first.axis, second.axis);
  const Real along = Dot(Cross(second.centre - first.centre, second.axis), across) /
                     Max(Dot(across, across), kTiny);
  const Vec3 on_second =
      NearestOn(second, MulAdd(first.axis, Clamp(along, -first.half, first.half), first.centre));
  return {NearestOn(first, on_second), on_second};
}

inline Mask SphereCapsule(Mask lanes, const Shape& sphere, const Shape& capsule,
                          Manifold& manifold) {
  return manifold.AddSpheres(lanes, sphere.centre, sphere.size.x,
                             NearestOn(CoreOf(capsule), sphere.centre), capsule.size.x);
}

inline Mask SphereCylinder(Mask lanes, const Shape& sphere, const Shape& cylinder,
                           Manifold& manifold) {
  const Vec3 local = ToLocal(cylinder.axes, sphere.centre - cylinder.centre);
  const Real scale =
      cylinder.size.x / Max(Sqrt(MulAdd(local.x, local.x, local.y * local.y)), cylinder.size.x);
  const Vec3 nearest = {local.x * scale, local.y * scale,
                        Clamp(local.z, -cylinder.size.y, cylinder.size.y)};
  return manifold.AddSpheres(lanes, sphere.centre, sphere.size.x,
                             Place(cylinder.axes, nearest - local, sphere.centre), 0);
}

inline Mask SphereBox(Mask lanes, const Shape& sphere, const Shape& box, Manifold& manifold) {
  const Vec3 local = ToLocal(box.axes, sphere.centre - box.centre);
  const Vec3& half = box.size;
  const Vec3 nearest = {Clamp(local.x, -half.x, half.x), Clamp(local.y, -half.y, half.y),
                        Clamp(local.z, -half.z, half.z)};
  return manifold.AddSpheres(lanes, sphere.centre, sphere.size.x,
                             Place(box.axes, nearest - local, sphere.centre), 0);
}

inline Mask CapsuleCapsule(Mask lanes, const Shape& first, const Shape& second,
                           Manifold& manifold) {
  const auto [on_first, on_second] = NearestPoints(CoreOf(first), CoreOf(second));
  const Vec3 across = Cross(first.axes.z, second.axes.z);
  // MuJoCo gives parallel capsules a contact at each end of their overlap.
  const Mask is_parallel = Dot(across, across) < 1e-8F;
  const Mask is_near =
      Norm(on_second - on_first) < first.size.x + second.size.x + (manifold.margin_m() + 1e-3F);
  return (lanes & is_parallel & is_near) |
         manifold.AddSpheres(lanes & !is_parallel, on_first, first.size.x, on_second,
                             second.size.x);
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
