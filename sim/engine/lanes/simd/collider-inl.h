// Finds the contacts of all pairs of geoms.
#if defined(LANDFALL_LANES_COLLIDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_COLLIDER_INL_H
#undef LANDFALL_LANES_COLLIDER_INL_H
#else
#define LANDFALL_LANES_COLLIDER_INL_H
#endif

#include <bit>
#include <span>
#include <vector>

#include "sim/engine/lanes/simd/box-inl.h"
#include "sim/engine/lanes/simd/height_field-inl.h"
#include "sim/engine/lanes/simd/kinematics-inl.h"
#include "sim/engine/lanes/simd/plane-inl.h"
#include "sim/model/mesh_size.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// The contacts of a pair that touches in at least one lane.
struct Collision {
  const Plan::Pair* pair;
  std::span<ContactPoint> points;
};

// A pair without a kernel gets a bounding test in lanes, and MuJoCo's own function in each lane
// that passes it.
class Collider {
 public:
  Collider(const Plan& plan, const Table& table, const Kinematics& kinematics,
           NarrowPhase& narrow_phase)
      : plan_(plan),
        model_(plan.model),
        table_(table),
        kinematics_(kinematics),
        narrow_phase_(narrow_phase),
        offsets_(table.Parameter(&mjModel::geom_pos)),
        sizes_(table.Parameter(&mjModel::geom_size)),
        boxes_(table.Parameter(&mjModel::geom_aabb)),
        radii_(table.Parameter(&mjModel::geom_rbound)),
        field_sizes_(table.Parameter(&mjModel::hfield_size)),
        centres_(table.At(plan.layout.geom_centre)),
        points_(plan.MostContacts()) {
    collisions_.reserve(plan.pairs.size());
  }

  [[nodiscard]] std::span<const Collision> collisions() const { return collisions_; }

  // A geom's centre, from the origin of `tree`.
  [[nodiscard]] HWY_INLINE Vec3 CentreOf(ptrdiff_t geom, int tree) const {
    const Vec3 centre = Load3(centres_ + 3 * geom);
    const int own_tree = plan_.TreeOf(model_.geom_bodyid[geom]);
    return own_tree == tree ? centre : centre + table_.Shift(own_tree, tree);
  }

  [[nodiscard]] HWY_INLINE Shape ShapeOf(ptrdiff_t geom, int tree) const {
    const Kinematics::Body& body = kinematics_.body(model_.geom_bodyid[geom]);
    const double* turn = &model_.geom_quat[4 * geom];
    const bool is_turned = turn[1] != 0 || turn[2] != 0 || turn[3] != 0;
    return {CentreOf(geom, tree),
            is_turned ? AxesOf(body.quaternion * Broadcast4(turn)) : body.axes,
            Load3(sizes_ + 3 * geom)};
  }

  // Returns the lanes in which MuJoCo's function failed.
  Mask Update(Mask live) {
    for (const ptrdiff_t geom : plan_.moving_geoms)
      Store3(kinematics_.PointOn(model_.geom_bodyid[geom], Load3(offsets_ + 3 * geom)),
             centres_ + 3 * geom);
    collisions_.clear();
    failed_ = 0;
    ContactPoint* free_points = points_.data();
    for (const Plan::Pair& pair : plan_.pairs) {
      const Mask present =
          model_.geom_type[pair.second] == mjGEOM_MESH ? live & ArePresent(pair) : live;
      if (!Any(present)) continue;
      const Mask near = present & AreNear(pair);
      if (!Any(near)) continue;
      Manifold manifold(free_points, pair.most_contacts, static_cast<float>(pair.margin_m));
      Collide(near, pair, manifold);
      if (manifold.size() == 0) continue;
      collisions_.push_back({&pair, {free_points, static_cast<size_t>(manifold.size())}});
      free_points += manifold.size();
    }
    return MaskOf(failed_);
  }

 private:
  [[nodiscard]] HWY_INLINE Plane PlaneOf(const Plan::Pair& pair) const {
    const double* axes = &plan_.rest->geom_xmat[ptrdiff_t{9} * pair.first];
    return {
        CentreOf(pair.first, pair.tree),
        {static_cast<float>(axes[2]), static_cast<float>(axes[5]), static_cast<float>(axes[8])}};
  }

  // Of a set of meshes, each lane has only one. The second geom must be a mesh.
  [[nodiscard]] HWY_INLINE Mask ArePresent(const Plan::Pair& pair) const {
    const Mask has_second = radii_[pair.second] > kLeastMeshRadius;
    if (model_.geom_type[pair.first] != mjGEOM_MESH) return has_second;
    return has_second & (radii_[pair.first] > kLeastMeshRadius);
  }

  // The test of the bounding spheres.
  [[nodiscard]] HWY_INLINE Mask AreNear(const Plan::Pair& pair) const {
    const Vec3 centre = CentreOf(pair.second, pair.tree);
    const Real reach = radii_[pair.second] + static_cast<float>(pair.margin_m);
    const int type = model_.geom_type[pair.first];
    if (type == mjGEOM_PLANE) return PlaneOf(pair).HeightOf(centre) < reach;
    const Vec3 between = centre - CentreOf(pair.first, pair.tree);
    // A height field's bounding sphere does not grow with its randomized height.
    if (type == mjGEOM_HFIELD)
      return Dot(between, between) < std::numeric_limits<float>::infinity();
    const Real both = reach + radii_[pair.first];
    return Dot(between, between) < both * both;
  }

  [[nodiscard]] Shape BoundingBox(ptrdiff_t geom, const Shape& shape) const {
    return {Place(shape.axes, Load3(boxes_ + 6 * geom), shape.centre), shape.axes,
            Load3(boxes_ + 6 * geom + 3)};
  }

  HWY_INLINE void Collide(Mask lanes, const Plan::Pair& pair, Manifold& manifold) {
    const int type = model_.geom_type[pair.first];
    if (type == mjGEOM_PLANE) {
      CollideWithPlane(lanes, pair, manifold);
      return;
    }
    const Shape first = ShapeOf(pair.first, pair.tree);
    const Shape second = ShapeOf(pair.second, pair.tree);
    const Mask left = type == mjGEOM_HFIELD ? CollideWithField(lanes, pair, first, second, manifold)
                                            : CollideSolids(lanes, pair, first, second, manifold);
    if (Any(left)) AskMujoco(left, pair, {first, second}, manifold);
  }

  HWY_INLINE void CollideWithPlane(Mask lanes, const Plan::Pair& pair, Manifold& manifold) {
    const Plane plane = PlaneOf(pair);
    const int geom = pair.second;
    const int type = model_.geom_type[geom];
    if (type == mjGEOM_SPHERE) {
      plane.Touch(lanes,
                  NegMulAdd(plane.normal, sizes_[ptrdiff_t{3} * geom], CentreOf(geom, pair.tree)),
                  manifold);
      return;
    }
    const Shape shape = ShapeOf(geom, pair.tree);
    const Shape bound = type == mjGEOM_MESH ? BoundingBox(geom, shape) : shape;
    lanes &= plane.HeightOf(bound.centre) - Extent(type, bound, plane.normal) < manifold.margin_m();
    if (!Any(lanes)) return;
    if (type == mjGEOM_CAPSULE) PlaneCapsule(lanes, plane, shape, manifold);
    if (type == mjGEOM_ELLIPSOID) PlaneEllipsoid(lanes, plane, shape, manifold);
    if (type == mjGEOM_CYLINDER) PlaneCylinder(lanes, plane, shape, manifold);
    if (type == mjGEOM_BOX) PlaneBox(lanes, plane, shape, manifold);
    if (type != mjGEOM_MESH) return;
    // Axes as long as the lane's size of the mesh scale its shared vertices.
    const Real scale = radii_[geom] / static_cast<float>(model_.geom_rbound[geom]);
    const Shape scaled = {shape.centre,
                          {shape.axes.x * scale, shape.axes.y * scale, shape.axes.z * scale},
                          shape.size};
    const Mask left = PlaneMesh(lanes, plane, scaled, plan_.hulls[model_.geom_dataid[geom]],
                                radii_[geom], static_cast<float>(pair.reach_m), manifold);
    if (Any(left)) AskMujoco(left, pair, {ShapeOf(pair.first, pair.tree), shape}, manifold);
  }

  // This and the next return the lanes that they leave to MuJoCo.
  Mask CollideWithField(Mask lanes, const Plan::Pair& pair, const Shape& frame, const Shape& shape,
                        Manifold& manifold) const {
    const int id = model_.geom_dataid[pair.first];
    const HeightField field(model_, id, plan_.height_bounds[id], field_sizes_ + ptrdiff_t{4} * id);
    const int type = model_.geom_type[pair.second];
    const Shape bound = type == mjGEOM_MESH ? BoundingBox(pair.second, shape) : shape;
    const Shape local = {ToLocal(frame.axes, bound.centre - frame.centre),
                         {ToLocal(frame.axes, bound.axes.x), ToLocal(frame.axes, bound.axes.y),
                          ToLocal(frame.axes, bound.axes.z)},
                         bound.size};
    if (type == mjGEOM_SPHERE && pair.reach_m == 0)
      return field.TouchSphere(lanes, local, {shape.centre, frame.axes, {}}, manifold);
    return field.MayTouch(lanes, type, local, static_cast<float>(pair.reach_m));
  }

  Mask CollideSolids(Mask lanes, const Plan::Pair& pair, const Shape& first, const Shape& second,
                     Manifold& manifold) const {
    const int type = model_.geom_type[pair.first];
    const int other = model_.geom_type[pair.second];
    if (type == mjGEOM_SPHERE) {
      if (other == mjGEOM_SPHERE)
        return manifold.AddSpheres(lanes, first.centre, first.size.x, second.centre, second.size.x);
      if (other == mjGEOM_CAPSULE) return SphereCapsule(lanes, first, second, manifold);
      if (other == mjGEOM_CYLINDER) return SphereCylinder(lanes, first, second, manifold);
      if (other == mjGEOM_BOX) return SphereBox(lanes, first, second, manifold);
    }
    if (type == mjGEOM_CAPSULE && other == mjGEOM_CAPSULE)
      return CapsuleCapsule(lanes, first, second, manifold);
    if (type == mjGEOM_BOX && other == mjGEOM_BOX) {
      BoxBox(lanes, first, second, manifold);
      return Mask{};
    }
    // The slack covers the rounding of the test, so that MuJoCo alone decides.
    Real reach = manifold.margin_m() + 1e-5F;
    Shape core = BoundingBox(pair.first, first);
    if (type == mjGEOM_SPHERE || type == mjGEOM_CAPSULE) {
      core.size = {0, 0, type == mjGEOM_CAPSULE ? first.size.y : 0};
      reach += first.size.x;
    }
    Separate(core, BoundingBox(pair.second, second), reach, lanes);
    return lanes;
  }

  void AskMujoco(Mask lanes, const Plan::Pair& pair, const std::array<Shape, 2>& shapes,
                 Manifold& manifold) {
    for (LaneSet rest = SetOf(lanes); rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      std::array<NarrowPhase::Pose, 2> poses{};
      for (const int side : {0, 1}) {
        const Axes& axes = shapes[side].axes;
        poses[side] = {InLane(shapes[side].centre, lane),
                       {InLane(axes.x, lane), InLane(axes.y, lane), InLane(axes.z, lane)}};
      }
      const auto contacts = narrow_phase_.Collide(pair, poses, table_.ColumnOf(lane));
      if (!contacts) {
        failed_ |= LaneSet{1} << lane;
        continue;
      }
      int count = 0;
      for (const mjPreContact& contact : *contacts) {
        // The meshes of two links often share a face exactly. Rounding must not make them rub.
        if (contact.dist < pair.margin_m - 5e-8) manifold.Set(lane, count++, contact);
      }
    }
  }

  const Plan& plan_;
  const mjModel& model_;
  const Table& table_;
  const Kinematics& kinematics_;
  NarrowPhase& narrow_phase_;
  const Real* offsets_;
  const Real* sizes_;
  const Real* boxes_;
  const Real* radii_;
  const Real* field_sizes_;
  Real* centres_;

  Buffer<ContactPoint> points_;
  std::vector<Collision> collisions_;
  LaneSet failed_ = 0;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
