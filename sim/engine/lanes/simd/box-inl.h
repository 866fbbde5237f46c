// Collisions between boxes, by the separating-axis test and clipping.
#if defined(LANDFALL_LANES_BOX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LANDFALL_LANES_BOX_INL_H
#undef LANDFALL_LANES_BOX_INL_H
#else
#define LANDFALL_LANES_BOX_INL_H
#endif

#include <limits>

#include "sim/engine/lanes/simd/rounded-inl.h"

HWY_BEFORE_NAMESPACE();
namespace landfall::sim::lanes::HWY_NAMESPACE {

// The axis along which two boxes are furthest apart or overlap least, among the faces' normals and
// among the cross products of two edges.
struct Separation {
  struct Axis {
    Real distance;
    // A face's is 0 to 2 on the first box and 3 to 5 on the second. Two edges' is 3 times the
    // first's axis plus the second's.
    Real code;

    HWY_INLINE void Consider(Mask lanes, Real other_distance, int other_code) {
      lanes &= other_distance > distance;
      distance = Select(lanes, other_distance, distance);
      code = Select(lanes, static_cast<float>(other_code), code);
    }
  };

  Axis face;
  Axis edges;
};

HWY_INLINE Vector<3> ToArray(const Vec3& a) { return {a.x, a.y, a.z}; }

// Removes from `lanes` those in which the boxes are further apart than `reach`. The result is
// complete only if a lane remains.
inline Separation Separate(const Shape& first, const Shape& second, Real reach, Mask& lanes) {
  const Vec3 between = second.centre - first.centre;
  const Vector<3> in_first = ToArray(ToLocal(first.axes, between));
  const Vector<3> in_second = ToArray(ToLocal(second.axes, between));
  const Vector<3> a = ToArray(first.size);
  const Vector<3> b = ToArray(second.size);
  // cosines[i][k] is that between the first's axis i and the second's axis k.
  const std::array<Vector<3>, 3> cosines = {ToArray(ToLocal(second.axes, first.axes.x)),
                                            ToArray(ToLocal(second.axes, first.axes.y)),
                                            ToArray(ToLocal(second.axes, first.axes.z))};
  // Clang does not compile an implicit constructor for the SIMD target, so these are no defaults.
  const Separation::Axis none{std::numeric_limits<float>::lowest(), 0};
  Separation best{none, none};
  for (int i = 0; i < 3; ++i) {
    const Real span = Dot(Abs({cosines[i][0], cosines[i][1], cosines[i][2]}), second.size);
    best.face.Consider(lanes, Abs(in_first[i]) - a[i] - span, i);
  }
  for (int k = 0; k < 3; ++k) {
    const Real span = Dot(Abs({cosines[0][k], cosines[1][k], cosines[2][k]}), first.size);
    best.face.Consider(lanes, Abs(in_second[k]) - b[k] - span, 3 + k);
  }
  lanes &= best.face.distance < reach;
  for (int code = 0; code < 9 && Any(lanes); ++code) {
    // The cross product has no component along the first's axis i. Its others are `x` and `y`.
    const int i = code / 3;
    const int next = (i + 1) % 3;
    const int last = (i + 2) % 3;
    const Real x = -cosines[last][code % 3];
    const Real y = cosines[next][code % 3];
    Real span = MulAdd(a[next], Abs(x), a[last] * Abs(y));
    for (const int k : {(code + 1) % 3, (code + 2) % 3})
      span = MulAdd(b[k], Abs(MulAdd(x, cosines[next][k], y * cosines[last][k])), span);
    const Real apart = Abs(MulAdd(x, in_first[next], y * in_first[last]));
    const Real sine = Sqrt(MulAdd(x, x, y * y));
    // Parallel edges give no direction, and the faces' normals then suffice.
    best.edges.Consider(lanes & (sine > 1e-3F), (apart - span) / sine, code);
    lanes &= best.edges.distance < reach;
  }
  return best;
}

// The same box with its axes renamed, so that the one with the number `axis` is z.
HWY_INLINE Shape WithAxisAsZ(const Shape& box, Real axis) {
  const Mask is_x = Equal(axis, 0);
  const Mask is_y = Equal(axis, 1);
  const auto& [x, y, z] = box.axes;
  const Vec3& size = box.size;
  return {box.centre,
          {Select(is_x, y, Select(is_y, z, x)), Select(is_x, z, Select(is_y, x, y)),
           Select(is_x, x, Select(is_y, y, z))},
          Select(is_x, {size.y, size.z, size.x}, Select(is_y, {size.z, size.x, size.y}, size))};
}

HWY_INLINE Shape Select(Mask mask, const Shape& yes, const Shape& no) {
  return {Select(mask, yes.centre, no.centre),
          {Select(mask, yes.axes.x, no.axes.x), Select(mask, yes.axes.y, no.axes.y),
           Select(mask, yes.axes.z, no.axes.z)},
          Select(mask, yes.size, no.size)};
}

// The edge along z that reaches furthest in `direction`.
HWY_INLINE Segment EdgeTowards(const Shape& box, const Vec3& direction) {
  const Vec3 corner = {WithSign(box.size.x, Dot(box.axes.x, direction)),
                       WithSign(box.size.y, Dot(box.axes.y, direction)), 0};
  return {Place(box.axes, corner, box.centre), box.axes.z, box.size.z};
}

// The corners of the overlap of two faces, seen along the normal of the first. That one is the top
// of `reference`, and the other is the face of `incident` that is most opposed to it.
class FaceOverlap {
 public:
  FaceOverlap(const Shape& reference, const Shape& incident, const Vec3& normal, Manifold& manifold)
      : axes_(reference.axes),
        half_(reference.size),
        origin_(MulAdd(axes_.z, half_.z, reference.centre)),
        normal_(normal),
        manifold_(manifold) {
    const Vec3 facing = Abs(ToLocal(incident.axes, axes_.z));
    const Shape box = WithAxisAsZ(
        incident, Select(facing.z > Max(facing.x, facing.y), 2, Where(facing.y > facing.x, 1)));
    const Vec3 face =
        NegMulAdd(box.axes.z, WithSign(box.size.z, Dot(box.axes.z, axes_.z)), box.centre - origin_);
    centre_ = ToLocal(axes_, face);
    along_ = ToLocal(axes_, box.axes.x) * box.size.x;
    across_ = ToLocal(axes_, box.axes.y) * box.size.y;
  }

  void AddCorners(Mask lanes) {
    const std::array<Vec3, 4> corners = {centre_ + along_ + across_, centre_ - along_ + across_,
                                         centre_ - along_ - across_, centre_ + along_ - across_};
    for (size_t i = 0; i < 4; ++i) AddClippedEdge(lanes, corners[i], corners[(i + 1) % 4]);
    const Real inverse = 1 / NegMulAdd(along_.y, across_.x, along_.x * across_.y);
    for (const float x_sign : {-1.0F, 1.0F}) {
      for (const float y_sign : {-1.0F, 1.0F}) {
        const Real x = half_.x * x_sign - centre_.x;
        const Real y = half_.y * y_sign - centre_.y;
        const Real u = NegMulAdd(y, across_.x, x * across_.y) * inverse;
        const Real v = NegMulAdd(x, along_.y, y * along_.x) * inverse;
        // The slack keeps a corner that two equal faces share from being lost to rounding.
        Add(lanes & (Max(Abs(u), Abs(v)) < 1.00001F),
            MulAdd(along_, u, MulAdd(across_, v, centre_)));
      }
    }
  }

 private:
  // Narrows the shares `enter` to `leave` of a line to where it lies within `half` of 0.
  static HWY_INLINE void Clip(Real start, Real change, Real half, Real& enter, Real& leave) {
    const Real inverse = 1 / WithSign(Max(Abs(change), kTiny), change);
    const Real low = (-half - start) * inverse;
    const Real high = (half - start) * inverse;
    enter = Max(enter, Min(low, high));
    leave = Min(leave, Max(low, high));
  }

  void AddClippedEdge(Mask lanes, const Vec3& from, const Vec3& to) {
    const Vec3 change = to - from;
    Real enter = 0;
    Real leave = 1;
    Clip(from.x, change.x, half_.x, enter, leave);
    Clip(from.y, change.y, half_.y, enter, leave);
    lanes &= enter <= leave;
    Add(lanes, MulAdd(change, enter, from));
    // An end that is not cut off is the start of the next edge.
    Add(lanes & (leave < 1), MulAdd(change, leave, from));
  }

  void Add(Mask lanes, const Vec3& corner) {
    lanes &= corner.z < manifold_.margin_m();
    if (!Any(lanes)) return;
    const Vec3 position = Place(axes_, {corner.x, corner.y, corner.z * 0.5F}, origin_);
    manifold_.Add(lanes & !manifold_.HasPointNear(position, 1e-12F), corner.z, position, normal_);
  }

  Axes axes_;
  Vec3 half_;
  Vec3 origin_;
  Vec3 normal_;
  // The other face's centre and half edges, from the centre of the reference face along its axes.
  Vec3 centre_;
  Vec3 along_;
  Vec3 across_;
  Manifold& manifold_;
};

inline void BoxBox(Mask lanes, const Shape& first, const Shape& second, Manifold& manifold) {
  const auto [face, edges] = Separate(first, second, manifold.margin_m(), lanes);
  if (!Any(lanes)) return;
  const Mask is_seconds = face.code >= 3;
  Shape reference =
      WithAxisAsZ(Select(is_seconds, second, first), face.code - Where(is_seconds, 3));
  const Shape incident = Select(is_seconds, first, second);
  reference.axes.z =
      reference.axes.z * WithSign(1, Dot(reference.axes.z, incident.centre - reference.centre));

  Mask crosses = lanes & (edges.distance > face.distance);
  if (Any(crosses)) {
    const Real first_axis = Floor(MulAdd(edges.code, 1.0F / 3, 0.1F));
    const Shape a = WithAxisAsZ(first, first_axis);
    const Shape b = WithAxisAsZ(second, NegMulAdd(first_axis, 3, edges.code));
    Vec3 normal = Normalized(Cross(a.axes.z, b.axes.z));
    normal = normal * WithSign(1, Dot(normal, second.centre - first.centre));
    // As in MuJoCo, a face wins against edges that point nearly its way and are less than 5%
    // better.
    crosses &= (Abs(Dot(normal, reference.axes.z)) <= 0.99F) |
               (edges.distance >= MulAdd(Abs(face.distance), 0.05F, face.distance));
    const auto [on_first, on_second] =
        NearestPoints(EdgeTowards(a, normal), EdgeTowards(b, -normal));
    manifold.Add(crosses, Dot(on_second - on_first, normal), (on_first + on_second) * 0.5F, normal);
  }
  if (!Any(lanes & !crosses)) return;
  FaceOverlap(reference, incident, Select(is_seconds, -reference.axes.z, reference.axes.z),
              manifold)
      .AddCorners(lanes & !crosses);
}

}  // namespace landfall::sim::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
