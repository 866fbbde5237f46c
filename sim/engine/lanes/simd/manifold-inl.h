// What the collision kernels take and give.
#if defined(LANDFALL_LANES_MANIFOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_MANIFOLD_INL_H
#undef LANDFALL_LANES_MANIFOLD_INL_H
#else
#define LANDFALL_LANES_MANIFOLD_INL_H
#endif

#include "sim/engine/lanes/simd/spatial-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// A geom at its pose. `size` is MuJoCo's geom_size.
struct Shape {
  Vec3 centre;
  Axes axes;
  Vec3 size;
};

struct ContactPoint {
  // It lies halfway between the two surfaces.
  Vec3 position;
  // The normal points from the first geom to the second. The tangent is 0 if any will do, until
  // the solver's constraints are built.
  Vec3 normal;
  Vec3 tangent;
  // It is negative where the geoms overlap.
  Real distance;
  // The lanes that have this contact. In the others, its values are finite and mean nothing.
  Mask active;
  // The force and the torque on the second geom along the normal and the tangents, if asked for.
  Vector<6> wrench;
};

// The contacts of one pair of geoms. Each lane fills the points from the first on, so there are
// only as many as the lane with the most contacts needs.
class Manifold {
 public:
  Manifold(ContactPoint* points, int capacity, float margin_m)
      : points_(points), capacity_(capacity), margin_m_(margin_m) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] float margin_m() const { return margin_m_; }

  // Adds a contact in those of the `lanes` where it is within the margin.
  HWY_INLINE void Add(Mask lanes, Real distance, const Vec3& position, const Vec3& normal,
                      const Vec3& tangent = {}) {
    lanes &= distance < margin_m_;
    for (int index = 0; index < capacity_ && Any(lanes); ++index) {
      ContactPoint& point = Point(index);
      const Mask here = lanes & !point.active;
      if (!Any(here)) continue;
      point.position = Select(here, position, point.position);
      point.normal = Select(here, normal, point.normal);
      point.tangent = Select(here, tangent, point.tangent);
      point.distance = Select(here, distance, point.distance);
      point.active |= here;
      lanes &= !here;
    }
  }

  // The contact between two spheres. Returns the lanes in which their centres coincide, so that
  // there is no normal, and adds nothing there.
  HWY_INLINE Mask AddSpheres(Mask lanes, const Vec3& first, Real first_radius, const Vec3& second,
                             Real second_radius) {
    const Vec3 between = second - first;
    const Real square = Dot(between, between);
    const Real reach = first_radius + second_radius + margin_m_;
    lanes &= square < reach * reach;
    if (!Any(lanes)) return Mask{};
    // Under a micrometre, float32 gives a poor direction.
    const Mask is_apart = square > 1e-12F;
    const Real length = Sqrt(square);
    const Vec3 normal = between * (1 / length);
    const Real distance = length - (first_radius + second_radius);
    Add(lanes & is_apart, distance, MulAdd(normal, MulAdd(distance, 0.5F, first_radius), first),
        normal);
    return lanes & !is_apart;
  }

  // Adds one of MuJoCo's contacts as number `index` of one lane, which has no later ones.
  void Set(int lane, int index, const mjPreContact& contact) {
    if (index >= capacity_) return;
    ContactPoint& point = Point(index);
    SetLane(contact.pos, lane, point.position);
    SetLane(contact.normal, lane, point.normal);
    SetLane(contact.tangent, lane, point.tangent);
    InLane(point.distance, lane) = static_cast<float>(contact.dist);
    point.active |= MaskOf(LaneSet{1} << lane);
  }

  // The lanes that have a contact whose squared distance from `position` is below `square`.
  [[nodiscard]] Mask HasPointNear(const Vec3& position, Real square) const {
    Mask found{};
    for (int index = 0; index < size_; ++index) {
      const Vec3 between = points_[index].position - position;
      found |= points_[index].active & (Dot(between, between) < square);
    }
    return found;
  }

 private:
  static void SetLane(const double* values, int lane, Vec3& vector) {
    InLane(vector.x, lane) = static_cast<float>(values[0]);
    InLane(vector.y, lane) = static_cast<float>(values[1]);
    InLane(vector.z, lane) = static_cast<float>(values[2]);
  }

  HWY_INLINE ContactPoint& Point(int index) {
    ContactPoint& point = points_[index];
    if (index == size_) {
      ++size_;
      point.position = point.tangent = {};
      point.normal = {0, 0, 1};
      point.distance = 0;
      point.active = Mask{};
    }
    return point;
  }

  ContactPoint* points_;
  int capacity_;
  float margin_m_;
  int size_ = 0;
};

// How far a geom reaches from its centre along `direction`, times that vector's length. For a shape
// that is not a primitive, pass its bounding box as a box.
inline Real Extent(int type, const Shape& shape, const Vec3& direction) {
  const Vec3 local = Abs(ToLocal(shape.axes, direction));
  const Vec3& size = shape.size;
  switch (type) {
    case mjGEOM_SPHERE:
      return size.x * Norm(direction);
    case mjGEOM_CAPSULE:
      return MulAdd(size.y, local.z, size.x * Norm(direction));
    case mjGEOM_CYLINDER:
      return MulAdd(size.y, local.z, size.x * Sqrt(MulAdd(local.x, local.x, local.y * local.y)));
    case mjGEOM_ELLIPSOID:
      return Norm(Scale(size, local));
    default:
      return Dot(size, local);
  }
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
