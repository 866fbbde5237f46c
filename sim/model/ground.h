#pragma once

#include <mujoco/mujoco.h>

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "sim/readings.h"

namespace landfall::sim {

// All that a robot can stand on: the colliding shapes that are fixed to the world and are not its
// own. It follows the shapes' poses in `data` and the height fields' sizes in `model`.
class Ground {
 public:
  // `model` and `data` must outlive it. It computes the poses in `data`. `root` is the robot's root
  // body.
  Ground(const mjModel& model, mjData& data, int root);

  // The height of the top of whatever is under or around a point. What hangs above it is left out.
  [[nodiscard]] std::optional<double> SurfaceUnder(const Vector3& point) const;

  // As SurfaceUnder, but where there is no surface it returns the height at the nearest edge of a
  // height field, or else 0.
  [[nodiscard]] double HeightUnder(const Vector3& point) const;

  // The height of a geom's lowest point above the ground under its centre.
  [[nodiscard]] double Clearance(int geom) const;

  // Whether the ground has a plane or a height field.
  [[nodiscard]] bool has_floor() const { return has_floor_; }

 private:
  static constexpr double kNone = -std::numeric_limits<double>::infinity();

  [[nodiscard]] double TopOf(ptrdiff_t geom, const Vector3& point) const;
  [[nodiscard]] double FieldTop(ptrdiff_t geom, const Vector3& point, bool extends) const;
  [[nodiscard]] double Cast(ptrdiff_t geom, const Vector3& from, double direction_z) const;

  const mjModel& model_;
  const mjData& data_;
  // The highest of the world's level planes, which is all that most scenes have.
  double level_ = kNone;
  std::vector<int> others_;
  int first_field_ = -1;
  bool has_floor_ = false;
};

}  // namespace landfall::sim
