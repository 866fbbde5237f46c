#include "runtime/safety/collision.h"

#include <algorithm>
#include <array>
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

// A shape where the arm's pose puts it.
class PlacedShape {
 public:
  PlacedShape(const policy::ArmShape& shape, const policy::Chain& chain)
      : shape_(shape), motion_(shape.link < 0 ? policy::Pose() : chain.motion(shape.link)) {}

  [[nodiscard]] Vector centre() const { return Moved(shape_.centre); }
  [[nodiscard]] float radius() const { return shape_.radius; }

  // The point that lies farthest along `direction`.
  [[nodiscard]] Vector Support(const Vector& direction) const {
    const auto [w, x, y, z] = motion_.orientation;
    const Vector along = policy::Rotated({w, -x, -y, -z}, direction);
    return Moved(std::ranges::max(shape_.points, {},
                                  [&](const Vector& point) { return Dot(point, along); }));
  }

 private:
  [[nodiscard]] Vector Moved(const Vector& point) const {
    return policy::Sum(motion_.position, policy::Rotated(motion_.orientation, point));
  }

  const policy::ArmShape& shape_;
  policy::Pose motion_;
};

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
    std::array<Vector, 3> edges{};
    for (size_t i = 0; i < size_; ++i) {
      if ((face >> i & 1U) != 0) edges[i] = Difference(points_[i], newest);
    }
    // Solves the normal equations by Cramer's rule. An edge that is left out gets a weight of 0.
    std::array<Vector, 3> gram{};
    Vector right{};
    for (size_t i = 0; i < 3; ++i) {
      gram[i] = {Dot(edges[i], edges[0]), Dot(edges[i], edges[1]), Dot(edges[i], edges[2])};
      if ((face >> i & 1U) == 0) gram[i][i] = 1;
      right[i] = -Dot(edges[i], newest);
    }
    Vector point = newest;
    float total = 0;
    for (size_t i = 0; i < 3; ++i) {
      const Vector across = policy::Cross(gram[(i + 1) % 3], gram[(i + 2) % 3]);
      const float volume = Dot(gram[i], across);
      if (volume <= 0) return std::nullopt;
      const float weight = Dot(right, across) / volume;
      total += weight;
      if (weight < 0 || total > 1) return std::nullopt;
      point = policy::Sum(point, Scaled(edges[i], weight));
    }
    return point;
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

}  // namespace

bool IsInContact(std::span<const policy::ArmShape> shapes, const policy::Chain& chain) {
  return std::ranges::any_of(shapes, [&](const policy::ArmShape& shape) {
    const PlacedShape placed(shape, chain);
    const bool reaches_ground = placed.centre()[2] - placed.radius() < shape.ground_m;
    return (reaches_ground && placed.Support({0, 0, -1})[2] < shape.ground_m) ||
           std::ranges::any_of(shape.avoids,
                               [&](int other) { return Touch(placed, {shapes[other], chain}); });
  });
}

}  // namespace landfall::runtime
