// Collisions with a plane. Each kernel gives the contact points that MuJoCo chooses.
#if defined(LANDFALL_LANES_PLANE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_PLANE_INL_H
#undef LANDFALL_LANES_PLANE_INL_H
#else
#define LANDFALL_LANES_PLANE_INL_H
#endif

#include <limits>
#include <numbers>

#include "sim/engine/lanes/hull.h"
#include "sim/engine/lanes/simd/manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

struct Plane {
  [[nodiscard]] HWY_INLINE Real HeightOf(const Vec3& point) const {
    return Dot(point - centre, normal);
  }

  // The contact with a point on the other geom's surface.
  HWY_INLINE void Touch(Mask lanes, const Vec3& point, Manifold& manifold,
                        const Vec3& tangent = {}) const {
    const Real distance = HeightOf(point);
    manifold.Add(lanes, distance, MulAdd(normal, distance * -0.5F, point), normal, tangent);
  }

  Vec3 centre;
  Vec3 normal;
};

inline void PlaneCapsule(Mask lanes, const Plane& plane, const Shape& capsule, Manifold& manifold) {
  const Vec3 lowered = NegMulAdd(plane.normal, capsule.size.x, capsule.centre);
  plane.Touch(lanes, MulAdd(capsule.axes.z, capsule.size.y, lowered), manifold, capsule.axes.z);
  plane.Touch(lanes, NegMulAdd(capsule.axes.z, capsule.size.y, lowered), manifold, capsule.axes.z);
}

inline void PlaneEllipsoid(Mask lanes, const Plane& plane, const Shape& ellipsoid,
                           Manifold& manifold) {
  const Vec3 on_sphere = Normalized(Scale(ToLocal(ellipsoid.axes, -plane.normal), ellipsoid.size));
  plane.Touch(lanes, Place(ellipsoid.axes, Scale(on_sphere, ellipsoid.size), ellipsoid.centre),
              manifold);
}

// The lowest point of each rim, and two more that make an equilateral triangle on the lower one.
inline void PlaneCylinder(Mask lanes, const Plane& plane, const Shape& cylinder,
                          Manifold& manifold) {
  const Vec3 up = ToLocal(cylinder.axes, plane.normal);
  const Real tilt = Sqrt(MulAdd(up.x, up.x, up.y * up.y));
  const Mask is_upright = tilt < kTiny;
  const Real scale = -cylinder.size.x / Max(tilt, kTiny);
  const Real x = Select(is_upright, cylinder.size.x, up.x * scale);
  const Real y = Where(!is_upright, up.y * scale);
  const Vec3 rim = MulAdd(cylinder.axes.x, x, cylinder.axes.y * y);
  const Vec3 down = cylinder.axes.z * Select(up.z > 0, -cylinder.size.y, cylinder.size.y);
  const Vec3 bottom = cylinder.centre + down;
  plane.Touch(lanes, bottom + rim, manifold);
  plane.Touch(lanes, cylinder.centre - down + rim, manifold);
  const Vec3 back = MulAdd(rim, -0.5F, bottom);
  const Vec3 side =
      NegMulAdd(cylinder.axes.x, y, cylinder.axes.y * x) * (std::numbers::sqrt3_v<float> / 2);
  plane.Touch(lanes, back + side, manifold);
  plane.Touch(lanes, back - side, manifold);
}

// Of each two opposite corners, the lower.
inline void PlaneBox(Mask lanes, const Plane& plane, const Shape& box, Manifold& manifold) {
  for (const float x : {-1.0F, 1.0F}) {
    for (const float y : {-1.0F, 1.0F}) {
      const Vec3 corner = box.axes * Scale(box.size, {x, y, 1});
      plane.Touch(lanes, box.centre + Select(Dot(corner, plane.normal) > 0, -corner, corner),
                  manifold);
    }
  }
}

struct LowestVertex {
  // Its index in the hull, and its height above the mesh's centre.
  Real index;
  Real height;
  // The height of the next lowest.
  Real runner_up;
};

// `up` is in the mesh's frame.
inline LowestVertex LowestOf(const Hull& hull, const Vec3& up) {
  LowestVertex lowest{0, Dot(Broadcast3(hull.vertices.data()), up),
                      std::numeric_limits<float>::max()};
  Real index = 0;
  for (size_t at = 3; at < hull.vertices.size(); at += 3) {
    index += 1;
    const Real height = Dot(Broadcast3(&hull.vertices[at]), up);
    lowest = {Select(height < lowest.height, index, lowest.index), Min(height, lowest.height),
              Min(Max(height, lowest.height), lowest.runner_up)};
  }
  return lowest;
}

HWY_INLINE Vec3 VertexOf(Mask lanes, const Hull& hull, Real index) {
  const float* vertices = hull.vertices.data();
  return {Gather(lanes, vertices, index, 3, 0), Gather(lanes, vertices, index, 3, 1),
          Gather(lanes, vertices, index, 3, 2)};
}

// The lowest vertex, and the first two of its neighbours that are within `reach_m` of the plane and
// not close to it. `radius` is that of the mesh's bounding sphere. It returns the lanes that it
// leaves to MuJoCo, such as those in which several vertices are the lowest.
inline Mask PlaneMesh(Mask lanes, const Plane& plane, const Shape& mesh, const Hull& hull,
                      Real radius, float reach_m, Manifold& manifold) {
  const LowestVertex lowest = LowestOf(hull, ToLocal(mesh.axes, plane.normal));
  const Real distance = plane.HeightOf(mesh.centre) + lowest.height;
  lanes &= distance < manifold.margin_m();
  if (!hull.is_walked) return lanes;
  const Mask is_tied = lanes & (lowest.runner_up - lowest.height < radius * 2e-7F);
  lanes &= !is_tied;
  if (!Any(lanes)) return is_tied;
  const Vec3 deepest = Place(mesh.axes, VertexOf(lanes, hull, lowest.index), mesh.centre);
  plane.Touch(lanes, deepest, manifold);

  const Vec3 first_contact = MulAdd(plane.normal, distance * -0.5F, deepest);
  const Real least_square = radius * radius * (0.3F * 0.3F);
  const Real end = Gather(lanes, hull.first_neighbours.data(), lowest.index, 1, 1);
  Real found = 0;
  for (Real next = Gather(lanes, hull.first_neighbours.data(), lowest.index, 1, 0);; next += 1) {
    lanes &= (next < end) & (found < 2);
    if (!Any(lanes)) return is_tied;
    const Real neighbour = Gather(lanes, hull.neighbours.data(), next, 1, 0);
    const Vec3 point = Place(mesh.axes, VertexOf(lanes, hull, neighbour), mesh.centre);
    const Mask counts = lanes & (plane.HeightOf(point) < reach_m) &
                        (Dot(point - first_contact, point - first_contact) >= least_square);
    plane.Touch(counts, point, manifold);
    found += Where(counts, 1);
  }
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
