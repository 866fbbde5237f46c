// Just enough geometry for the controller, which may link no library.
#pragma once

#include <array>
#include <cmath>

namespace landfall::policy {

using Vector = std::array<float, 3>;
// w x y z, of unit length.
using Quaternion = std::array<float, 4>;

inline Vector Sum(const Vector& a, const Vector& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector Scaled(const Vector& a, float by) { return {a[0] * by, a[1] * by, a[2] * by}; }
inline Vector Difference(const Vector& a, const Vector& b) { return Sum(a, Scaled(b, -1)); }
inline float Dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline float Length(const Vector& a) { return std::sqrt(Dot(a, a)); }

inline Vector Cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Vector Rotated(const Quaternion& by, const Vector& vector) {
  const Vector axis = {by[1], by[2], by[3]};
  const Vector twice = Scaled(Cross(axis, vector), 2);
  return Sum(vector, Sum(Scaled(twice, by[0]), Cross(axis, twice)));
}

inline Quaternion Product(const Quaternion& a, const Quaternion& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

// The shortest rotation from one orientation to another, as a rotation vector in the world frame.
inline Vector Turn(const Quaternion& from, const Quaternion& to) {
  const Quaternion turn = Product(to, {from[0], -from[1], -from[2], -from[3]});
  const Vector axis = {turn[1], turn[2], turn[3]};
  const float sine = Length(axis);
  return Scaled(axis,
                std::copysign(2 * std::atan2(sine, std::abs(turn[0])) / (sine + 1e-12F), turn[0]));
}

struct Pose {
  Vector position{};
  Quaternion orientation = {1, 0, 0, 0};

  bool operator==(const Pose&) const = default;
};

}  // namespace landfall::policy
