// Forward kinematics: where the bodies are and how they move.
#if defined(LANDFALL_LANES_KINEMATICS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_KINEMATICS_INL_H
#undef LANDFALL_LANES_KINEMATICS_INL_H
#else
#define LANDFALL_LANES_KINEMATICS_INL_H
#endif

#include "sim/engine/lanes/simd/table-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// All is along the world's axes and about the origin of the body's tree.
class Kinematics {
 public:
  struct Body {
    Quat quaternion;
    Axes axes;
    Spatial velocity;
    // The acceleration that it would have if no joint accelerated.
    Spatial drift;
  };

  Kinematics(const Plan& plan, const Table& table)
      : plan_(plan),
        offsets_(table.Parameter(&mjModel::body_pos)),
        coordinates_(table.At(plan.layout.position)),
        moved_(table.At(plan.layout.moved)),
        speeds_(table.At(plan.layout.velocity)),
        positions_(table.At(plan.layout.body_position)),
        bodies_(plan.model.nbody),
        motions_(plan.model.nv) {
    for (ptrdiff_t id = 0; id < plan.model.nbody; ++id) {
      const Quat at_rest = Broadcast4(&plan.rest->xquat[4 * id]);
      bodies_[id] = {at_rest, AxesOf(at_rest), {}, {}};
    }
  }

  [[nodiscard]] const Body& body(int id) const { return bodies_[id]; }
  [[nodiscard]] HWY_INLINE Vec3 PositionOf(ptrdiff_t body) const {
    return Load3(positions_ + 3 * body);
  }
  // The position of a point that is fixed in a body's frame.
  [[nodiscard]] HWY_INLINE Vec3 PointOn(int body, const Vec3& local) const {
    return Place(bodies_[body].axes, local, PositionOf(body));
  }
  // By dof: the motion that a unit speed gives.
  [[nodiscard]] const Spatial* motions() const { return motions_.data(); }

  void Update() {
    for (const Plan::Body& planned : plan_.bodies) {
      const Body& parent = bodies_[planned.parent];
      Body& body = bodies_[planned.id];
      Vec3 position{};
      body.velocity = parent.velocity;
      body.drift = parent.drift;
      if (planned.is_root) {
        body.quaternion = Broadcast4(planned.quaternion.data());
      } else {
        position = PointOn(planned.parent, Load3(offsets_ + ptrdiff_t{3} * planned.id));
        body.quaternion = planned.is_turned
                              ? parent.quaternion * Broadcast4(planned.quaternion.data())
                              : parent.quaternion;
      }
      // A joint that turns computes the axes itself.
      if (planned.joints.empty() || planned.joints[0].type == mjJNT_SLIDE ||
          planned.joints[0].has_anchor)
        body.axes = AxesOf(body.quaternion);
      for (const Plan::Joint& joint : planned.joints) {
        if (joint.type == mjJNT_SLIDE) {
          Slide(joint, body, position);
        } else {
          Rotate(joint, body, position);
        }
      }
      Store3(position, positions_ + ptrdiff_t{3} * planned.id);
    }
  }

 private:
  static HWY_INLINE void AddMotion(const Spatial& relative, Body& body) {
    body.drift = CrossMotionAdd(body.velocity, relative, body.drift);
    body.velocity = body.velocity + relative;
  }

  HWY_INLINE void Slide(const Plan::Joint& joint, Body& body, Vec3& position) {
    const Vec3 axis = body.axes * Broadcast3(joint.axis.data());
    position = MulAdd(
        axis,
        joint.moves_origin ? moved_[joint.dof] : coordinates_[joint.position] - joint.reference,
        position);
    motions_[joint.dof] = {{}, axis};
    AddMotion({{}, axis * speeds_[joint.dof]}, body);
  }

  HWY_INLINE void Rotate(const Plan::Joint& joint, Body& body, Vec3& position) {
    const Vec3 pivot =
        joint.has_anchor ? Place(body.axes, Broadcast3(joint.anchor.data()), position) : position;
    const Vec3 local_axis = Broadcast3(joint.axis.data());
    const bool is_hinge = joint.type == mjJNT_HINGE;
    body.quaternion = body.quaternion *
                      (is_hinge ? Turn(local_axis, coordinates_[joint.position] - joint.reference)
                                : Normalized(Load4(coordinates_ + joint.position)));
    body.axes = AxesOf(body.quaternion);
    if (joint.has_anchor) position = pivot - body.axes * Broadcast3(joint.anchor.data());

    Spatial* motions = &motions_[joint.dof];
    const Real* speeds = speeds_ + joint.dof;
    const Vec3 axis = is_hinge ? body.axes * local_axis : body.axes.x;
    motions[0] = {axis, Cross(pivot, axis)};
    Spatial relative = motions[0] * speeds[0];
    if (!is_hinge) {
      motions[1] = {body.axes.y, Cross(pivot, body.axes.y)};
      motions[2] = {body.axes.z, Cross(pivot, body.axes.z)};
      relative = MulAdd(motions[2], speeds[2], MulAdd(motions[1], speeds[1], relative));
    }
    AddMotion(relative, body);
  }

  const Plan& plan_;
  const Real* offsets_;
  const Real* coordinates_;
  const Real* moved_;
  const Real* speeds_;
  Real* positions_;
  Buffer<Body> bodies_;
  Buffer<Spatial> motions_;
};

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
