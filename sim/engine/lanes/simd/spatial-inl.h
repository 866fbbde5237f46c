// Vectors, rotations and Featherstone's spatial algebra, with one value in each lane.
#if defined(LANDFALL_LANES_SPATIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_SPATIAL_INL_H
#undef LANDFALL_LANES_SPATIAL_INL_H
#else
#define LANDFALL_LANES_SPATIAL_INL_H
#endif

#include "sim/engine/lanes/simd/real-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

struct Vec3 {
  Real x, y, z;
};

template <typename Number>
HWY_INLINE Vec3 Broadcast3(const Number* values) {
  return {static_cast<float>(values[0]), static_cast<float>(values[1]),
          static_cast<float>(values[2])};
}
HWY_INLINE Vec3 Load3(const Real* rows) { return {rows[0], rows[1], rows[2]}; }
HWY_INLINE void Store3(const Vec3& value, Real* rows) {
  rows[0] = value.x;
  rows[1] = value.y;
  rows[2] = value.z;
}
HWY_INLINE std::array<float, 3> InLane(const Vec3& value, int lane) {
  return {InLane(value.x, lane), InLane(value.y, lane), InLane(value.z, lane)};
}

HWY_INLINE Vec3 operator+(const Vec3& a, const Vec3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE Vec3 operator-(const Vec3& a, const Vec3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
HWY_INLINE Vec3 operator*(const Vec3& a, Real b) { return {a.x * b, a.y * b, a.z * b}; }
HWY_INLINE Vec3 MulAdd(const Vec3& a, Real b, const Vec3& c) {
  return {MulAdd(a.x, b, c.x), MulAdd(a.y, b, c.y), MulAdd(a.z, b, c.z)};
}
HWY_INLINE Vec3 NegMulAdd(const Vec3& a, Real b, const Vec3& c) {
  return {NegMulAdd(a.x, b, c.x), NegMulAdd(a.y, b, c.y), NegMulAdd(a.z, b, c.z)};
}
// The product of each component with the same component of the other.
HWY_INLINE Vec3 Scale(const Vec3& a, const Vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
HWY_INLINE Vec3 Abs(const Vec3& a) { return {Abs(a.x), Abs(a.y), Abs(a.z)}; }
HWY_INLINE Real Dot(const Vec3& a, const Vec3& b) {
  return MulAdd(a.z, b.z, MulAdd(a.y, b.y, a.x * b.x));
}
HWY_INLINE Vec3 Cross(const Vec3& a, const Vec3& b) {
  return {NegMulAdd(a.z, b.y, a.y * b.z), NegMulAdd(a.x, b.z, a.z * b.x),
          NegMulAdd(a.y, b.x, a.x * b.y)};
}
// a x b + c.
HWY_INLINE Vec3 CrossAdd(const Vec3& a, const Vec3& b, const Vec3& c) {
  return {NegMulAdd(a.z, b.y, MulAdd(a.y, b.z, c.x)), NegMulAdd(a.x, b.z, MulAdd(a.z, b.x, c.y)),
          NegMulAdd(a.y, b.x, MulAdd(a.x, b.y, c.z))};
}
HWY_INLINE Vec3 Select(Mask mask, const Vec3& yes, const Vec3& no) {
  return {Select(mask, yes.x, no.x), Select(mask, yes.y, no.y), Select(mask, yes.z, no.z)};
}

// A length below which a direction is taken to be undefined. Its square is still a normal float.
inline constexpr float kTiny = 1e-15F;

HWY_INLINE Real Norm(const Vec3& a) { return Sqrt(Dot(a, a)); }
HWY_INLINE Vec3 Normalized(const Vec3& a) { return a * (1 / Max(Norm(a), kTiny)); }

// A rotation, by the directions of a frame's axes.
struct Axes {
  Vec3 x, y, z;
};

HWY_INLINE Vec3 operator*(const Axes& axes, const Vec3& local) {
  return MulAdd(axes.z, local.z, MulAdd(axes.y, local.y, axes.x * local.x));
}
// axes * local + origin.
HWY_INLINE Vec3 Place(const Axes& axes, const Vec3& local, const Vec3& origin) {
  return MulAdd(axes.z, local.z, MulAdd(axes.y, local.y, MulAdd(axes.x, local.x, origin)));
}
HWY_INLINE Vec3 ToLocal(const Axes& axes, const Vec3& a) {
  return {Dot(axes.x, a), Dot(axes.y, a), Dot(axes.z, a)};
}
HWY_INLINE Axes operator*(const Axes& a, const Axes& b) { return {a * b.x, a * b.y, a * b.z}; }

struct Quat {
  Real w;
  Vec3 v;
};

template <typename Number>
HWY_INLINE Quat Broadcast4(const Number* values) {
  return {static_cast<float>(values[0]), Broadcast3(values + 1)};
}
HWY_INLINE Quat Load4(const Real* rows) { return {rows[0], Load3(rows + 1)}; }
HWY_INLINE void Store4(const Quat& value, Real* rows) {
  rows[0] = value.w;
  Store3(value.v, rows + 1);
}

HWY_INLINE Quat operator*(const Quat& a, const Quat& b) {
  return {NegMulAdd(a.v.z, b.v.z, NegMulAdd(a.v.y, b.v.y, NegMulAdd(a.v.x, b.v.x, a.w * b.w))),
          CrossAdd(a.v, b.v, MulAdd(a.v, b.w, b.v * a.w))};
}
HWY_INLINE Quat Normalized(const Quat& a) {
  const Real scale = 1 / Sqrt(MulAdd(a.w, a.w, Dot(a.v, a.v)));
  return {a.w * scale, a.v * scale};
}
// The rotation by `angle` rad about the unit vector `axis`.
HWY_INLINE Quat Turn(const Vec3& axis, Real angle) {
  Real sine;
  Real cosine;
  SinCos(angle * 0.5F, sine, cosine);
  return {cosine, axis * sine};
}
HWY_INLINE Axes AxesOf(const Quat& q) {
  const auto& [x, y, z] = q.v;
  const Vec3 twice = q.v + q.v;
  const Vec3 spin = twice * q.w;
  const Real without_z = NegMulAdd(twice.z, z, 1);
  return {
      {NegMulAdd(twice.y, y, without_z), MulAdd(twice.x, y, spin.z), MulAdd(twice.x, z, -spin.y)},
      {MulAdd(twice.x, y, -spin.z), NegMulAdd(twice.x, x, without_z), MulAdd(twice.y, z, spin.x)},
      {MulAdd(twice.x, z, spin.y), MulAdd(twice.y, z, -spin.x),
       NegMulAdd(twice.x, x, NegMulAdd(twice.y, y, 1))}};
}

// A motion or a force, along the world's axes and about the origin of a tree.
struct Spatial {
  Vec3 angular, linear;
};

HWY_INLINE Spatial operator+(const Spatial& a, const Spatial& b) {
  return {a.angular + b.angular, a.linear + b.linear};
}
HWY_INLINE Spatial operator*(const Spatial& a, Real b) { return {a.angular * b, a.linear * b}; }
HWY_INLINE Spatial MulAdd(const Spatial& a, Real b, const Spatial& c) {
  return {MulAdd(a.angular, b, c.angular), MulAdd(a.linear, b, c.linear)};
}
HWY_INLINE Real Dot(const Spatial& a, const Spatial& b) {
  return Dot(a.angular, b.angular) + Dot(a.linear, b.linear);
}
// The velocity of the point of a body that has the `motion`.
HWY_INLINE Vec3 VelocityAt(const Spatial& motion, const Vec3& point) {
  return CrossAdd(motion.angular, point, motion.linear);
}
HWY_INLINE Spatial ForceAt(const Vec3& point, const Vec3& force) {
  return {Cross(point, force), force};
}
// a x motion + sum, and a x* force + sum.
HWY_INLINE Spatial CrossMotionAdd(const Spatial& a, const Spatial& motion, const Spatial& sum) {
  return {CrossAdd(a.angular, motion.angular, sum.angular),
          CrossAdd(a.angular, motion.linear, CrossAdd(a.linear, motion.angular, sum.linear))};
}
HWY_INLINE Spatial CrossForceAdd(const Spatial& a, const Spatial& force, const Spatial& sum) {
  return {CrossAdd(a.angular, force.angular, CrossAdd(a.linear, force.linear, sum.angular)),
          CrossAdd(a.angular, force.linear, sum.linear)};
}

// A rigid body's spatial inertia.
struct Inertia {
  // The inertia tensor about the origin: xx, yy and zz, and then xy, xz and yz.
  Vec3 diagonal, products;
  // The mass times the position of its centre.
  Vec3 moment;
  Real mass;
};

HWY_INLINE Vec3 TensorTimes(const Inertia& inertia, const Vec3& a) {
  const Vec3& d = inertia.diagonal;
  const Vec3& p = inertia.products;
  return {Dot({d.x, p.x, p.y}, a), Dot({p.x, d.y, p.z}, a), Dot({p.y, p.z, d.z}, a)};
}
HWY_INLINE Spatial operator*(const Inertia& inertia, const Spatial& motion) {
  return {CrossAdd(inertia.moment, motion.linear, TensorTimes(inertia, motion.angular)),
          CrossAdd(motion.angular, inertia.moment, motion.linear * inertia.mass)};
}
HWY_INLINE Inertia operator+(const Inertia& a, const Inertia& b) {
  return {a.diagonal + b.diagonal, a.products + b.products, a.moment + b.moment, a.mass + b.mass};
}

// The inertia of a body with the principal `moments` about `axes` at `centre`.
HWY_INLINE Inertia InertiaOf(Real mass, const Vec3& centre, const Axes& axes, const Vec3& moments) {
  const Vec3 x = {axes.x.x, axes.y.x, axes.z.x};
  const Vec3 y = {axes.x.y, axes.y.y, axes.z.y};
  const Vec3 z = {axes.x.z, axes.y.z, axes.z.z};
  const Vec3 weighted_x = Scale(x, moments);
  const Vec3 weighted_y = Scale(y, moments);
  const Vec3 moment = centre * mass;
  const Vec3 squares = Scale(moment, centre);
  return {
      {Dot(weighted_x, x) + (squares.y + squares.z), Dot(weighted_y, y) + (squares.x + squares.z),
       Dot(Scale(z, moments), z) + (squares.x + squares.y)},
      {NegMulAdd(moment.x, centre.y, Dot(weighted_x, y)),
       NegMulAdd(moment.x, centre.z, Dot(weighted_x, z)),
       NegMulAdd(moment.y, centre.z, Dot(weighted_y, z))},
      moment,
      mass};
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
