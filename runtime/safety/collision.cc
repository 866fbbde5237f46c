#include "runtime/safety/collision.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

namespace landfall::runtime {
namespace {

using policy::Difference;
using policy::Dot;
using policy::Scaled;
using policy::Vector;

constexpr int kMostSupportSteps = 32;
constexpr float kTouchingM = 0.0002;
constexpr int kBisections = 7;
// A contact counts as deeper if it has grown by this share of the smaller shape's size, or by this
// distance into the ground.
constexpr float kDeeperShare = 0.05;
constexpr float kDeeperM = 0.002;

// A shape where the arm's pose puts it, shrunk about its centre to `scale` times its size.
class PlacedShape {
 public:
  PlacedShape(const policy::ArmShape& shape, const policy::Chain& chain, float scale = 1)
      : shape_(shape),
        motion_(shape.link < 0 ? policy::Pose() : chain.motion(shape.link)),
        scale_(scale) {}

  [[nodiscard]] Vector centre() const { return Moved(shape_.centre); }
  [[nodiscard]] float radius() const { return shape_.radius; }

  // The point that lies farthest along `direction`.
  [[nodiscard]] Vector Support(const Vector& direction) const {
    const auto [w, x, y, z] = motion_.orientation;
    const Vector along = policy::Rotated({w, -x, -y, -z}, direction);
    const Vector farthest =
        std::ranges::max(shape_.points, {}, [&](const Vector& point) { return Dot(point, along); });
    return Moved(policy::Sum(Scaled(farthest, scale_), Scaled(shape_.centre, 1 - scale_)));
  }

  // How far it reaches below its ground, in m, or 0.
  [[nodiscard]] float DepthInGround() const {
    if (centre()[2] - radius() >= shape_.ground_m) return 0;
    return std::max(0.0F, shape_.ground_m - Support({0, 0, -1})[2]);
  }

 private:
  [[nodiscard]] Vector Moved(const Vector& point) const {
    return policy::Sum(motion_.position, policy::Rotated(motion_.orientation, point));
  }

  const policy::ArmShape& shape_;
  policy::Pose motion_;
  float scale_;
};

// Next to a wall, a simplex is metres wide and millimetres thick, which floats cannot resolve.
using Precise = std::array<double, 3>;

double Inner(const Precise& a, const Precise& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

double Determinant(const Precise& a, const Precise& b, const Precise& c) {
  return Inner(a,
               {b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]});
}

// At most three points of the two shapes' Minkowski difference.
class Simplex {
 public:
  // Returns the point nearest to the origin in the hull of its points and `newest`, and keeps only
  // the points that span the face on which that lies.
  Vector Add(const Vector& newest) {
    Vector nearest = newest;
    unsigned kept = 0;
    for (unsigned face = 1; face < 1U << size_; ++face) {
      const Vector point = Projection(newest, face).value_or(newest);
      if (Dot(point, point) < Dot(nearest, nearest))
        std::tie(nearest, kept) = std::pair(point, face);
    }
    size_t size = 0;
    for (size_t i = 0; i < size_; ++i) {
      if ((kept >> i & 1U) != 0) points_[size++] = points_[i];
    }
    // With four points the origin is inside, and the search is over.
    size_ = std::min(size + 1, points_.size());
    points_[size_ - 1] = newest;
    return nearest;
  }

 private:
  // The origin's projection onto the face of `newest` and the points whose bits are set in `face`,
  // if it lies within that face.
  [[nodiscard]] std::optional<Vector> Projection(const Vector& newest, unsigned face) const {
    const Precise apex{newest[0], newest[1], newest[2]};
    std::array<Precise, 3> edges{};
    for (size_t i = 0; i < size_; ++i) {
      if ((face >> i & 1U) != 0)
        std::ranges::transform(points_[i], apex, edges[i].begin(), std::minus<double>());
    }
    // Solves the normal equations by Cramer's rule. An edge that is left out gets a weight of 0.
    std::array<Precise, 3> gram{};
    Precise right{};
    for (size_t i = 0; i < 3; ++i) {
      gram[i] = {Inner(edges[i], edges[0]), Inner(edges[i], edges[1]), Inner(edges[i], edges[2])};
      if ((face >> i & 1U) == 0) gram[i][i] = 1;
      right[i] = -Inner(edges[i], apex);
    }
    const double volume = Determinant(gram[0], gram[1], gram[2]);
    if (volume <= 0) return std::nullopt;
    Precise point = apex;
    double total = 0;
    for (size_t i = 0; i < 3; ++i) {
      const double weight = Determinant(right, gram[(i + 1) % 3], gram[(i + 2) % 3]) / volume;
      total += weight;
      if (weight < 0 || total > 1) return std::nullopt;
      for (size_t axis = 0; axis < 3; ++axis) point[axis] += weight * edges[i][axis];
    }
    return Vector{static_cast<float>(point[0]), static_cast<float>(point[1]),
                  static_cast<float>(point[2])};
  }

  std::array<Vector, 3> points_{};
  size_t size_ = 0;
};

// The GJK algorithm, which seeks the shortest vector from a point of one shape to one of the other.
bool Touch(const PlacedShape& first, const PlacedShape& second) {
  Vector gap = Difference(first.centre(), second.centre());
  if (policy::Length(gap) > first.radius() + second.radius()) return false;
  Simplex simplex;
  for (int step = 0; step < kMostSupportSteps; ++step) {
    if (policy::Length(gap) < kTouchingM) return true;
    const Vector least = Difference(first.Support(Scaled(gap, -1)), second.Support(gap));
    // A plane across `gap` separates the shapes.
    if (Dot(least, gap) > 0) return false;
    gap = simplex.Add(least);
  }
  return false;
}

// The depth of a contact is measured by how far the smaller shape has to shrink to come free.
bool TouchMoreDeeply(const policy::ArmShape& smaller, const policy::ArmShape& larger,
                     const policy::Chain& start, const policy::Chain& chain) {
  const auto touch = [&](const policy::Chain& pose, float scale) {
    return Touch({smaller, pose, scale}, {larger, pose});
  };
  if (!touch(chain, 1)) return false;
  if (!touch(start, 1)) return true;
  float free_scale = 0;
  float step = 0.5;
  for (int i = 0; i < kBisections; ++i, step /= 2) {
    if (!touch(start, free_scale + step)) free_scale += step;
  }
  return touch(chain, std::max(0.0F, free_scale - kDeeperShare));
}

}  // namespace

bool IsInContact(std::span<const policy::ArmShape> shapes, const policy::Chain& chain) {
  return std::ranges::any_of(shapes, [&](const policy::ArmShape& shape) {
    const PlacedShape placed(shape, chain);
    return placed.DepthInGround() > 0 || std::ranges::any_of(shape.avoids, [&](int other) {
             return Touch(placed, {shapes[other], chain});
           });
  });
}

bool PressesOn(std::span<const policy::ArmShape> shapes, const policy::Chain& start,
               const policy::Chain& chain) {
  return std::ranges::any_of(shapes, [&](const policy::ArmShape& shape) {
    const float start_depth_m = PlacedShape(shape, start).DepthInGround();
    const float allowed_m = start_depth_m > 0 ? start_depth_m + kDeeperM : 0;
    return PlacedShape(shape, chain).DepthInGround() > allowed_m ||
           std::ranges::any_of(shape.avoids, [&](int other) {
             const auto [smaller, larger] =
                 std::ranges::minmax(shape, shapes[other], {}, &policy::ArmShape::radius);
             return TouchMoreDeeply(smaller, larger, start, chain);
           });
  });
}

}  // namespace landfall::runtime
