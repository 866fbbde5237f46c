#include "sim/model/ground.h"

#include <algorithm>
#include <cmath>

#include "sim/model/geometry.h"
#include "sim/model/terrain.h"

namespace landfall::sim {
namespace {

// Thresholds on the z component of a surface's normal. Below kWall the surface is a wall, and above
// kLevel it is level.
constexpr double kWall = 0.1;
constexpr double kLevel = 1 - 1e-12;

double UpOf(const mjData& data, ptrdiff_t geom) { return data.geom_xmat[9 * geom + 8]; }

}  // namespace

Ground::Ground(const mjModel& model, mjData& data, int root) : model_(model), data_(data) {
  mj_kinematics(&model, &data);
  for (int geom = 0; geom < model.ngeom; ++geom) {
    const int body = model.geom_bodyid[geom];
    const bool is_plane = model.geom_type[geom] == mjGEOM_PLANE;
    const bool is_field = model.geom_type[geom] == mjGEOM_HFIELD;
    if (model.body_weldid[body] != 0 || (body > 0 && model.body_rootid[body] == root) ||
        !Collides(model, geom) || (is_plane && UpOf(data, geom) < kWall))
      continue;
    has_floor_ = has_floor_ || is_plane || is_field;
    if (is_field && first_field_ < 0 && UpOf(data, geom) > kLevel) first_field_ = geom;
    if (is_plane && body == 0 && UpOf(data, geom) > kLevel) {
      level_ = std::max(level_, data.geom_xpos[3 * geom + 2]);
    } else {
      others_.push_back(geom);
    }
  }
}

std::optional<double> Ground::SurfaceUnder(const Vector3& point) const {
  double height = level_;
  for (const int geom : others_) height = std::max(height, TopOf(geom, point));
  return height > kNone ? std::optional(height) : std::nullopt;
}

double Ground::HeightUnder(const Vector3& point) const {
  if (const std::optional<double> height = SurfaceUnder(point)) return *height;
  return first_field_ >= 0 ? FieldTop(first_field_, point, /*extends=*/true) : 0;
}

double Ground::Clearance(int geom) const {
  const double* centre = &data_.geom_xpos[ptrdiff_t{3} * geom];
  return LowestPoint(model_, data_, geom) - HeightUnder({centre[0], centre[1], centre[2]});
}

double Ground::TopOf(ptrdiff_t geom, const Vector3& point) const {
  const double* centre = &data_.geom_xpos[3 * geom];
  const double x = point[0] - centre[0];
  const double y = point[1] - centre[1];
  const int type = model_.geom_type[geom];
  if (type == mjGEOM_PLANE) {
    const double* axes = &data_.geom_xmat[9 * geom];
    return centre[2] - (axes[2] * x + axes[5] * y) / axes[8];
  }
  if (type == mjGEOM_HFIELD && UpOf(data_, geom) > kLevel)
    return FieldTop(geom, point, /*extends=*/false);
  const double radius = model_.geom_rbound[geom];
  if (x * x + y * y > radius * radius) return kNone;
  const double bottom = Cast(geom, {point[0], point[1], centre[2] - 2 * radius}, 1);
  // A robot that starts under a height field is meant to be on it.
  if (bottom == kNone || (bottom > point[2] && type != mjGEOM_HFIELD)) return kNone;
  return Cast(geom, {point[0], point[1], centre[2] + 2 * radius}, -1);
}

double Ground::FieldTop(ptrdiff_t geom, const Vector3& point, bool extends) const {
  const double* centre = &data_.geom_xpos[3 * geom];
  const double* axes = &data_.geom_xmat[9 * geom];
  const double x = axes[0] * (point[0] - centre[0]) + axes[3] * (point[1] - centre[1]);
  const double y = axes[1] * (point[0] - centre[0]) + axes[4] * (point[1] - centre[1]);
  const ptrdiff_t field = model_.geom_dataid[geom];
  const double* size = &model_.hfield_size[4 * field];
  if (!extends && (std::abs(x) > size[0] || std::abs(y) > size[1])) return kNone;
  return centre[2] + FieldHeight(model_, field, x, y);
}

// The height at which a vertical ray meets the geom.
double Ground::Cast(ptrdiff_t geom, const Vector3& from, double direction_z) const {
  const Vector3 along = {0, 0, direction_z};
  const int type = model_.geom_type[geom];
  const auto id = static_cast<int>(geom);
  double distance = 0;
  if (type == mjGEOM_HFIELD) {
    distance = mj_rayHfield(&model_, &data_, id, from.data(), along.data(), nullptr);
  } else if (type == mjGEOM_MESH) {
    distance = mj_rayMesh(&model_, &data_, id, from.data(), along.data(), nullptr);
  } else {
    distance = mju_rayGeom(&data_.geom_xpos[3 * geom], &data_.geom_xmat[9 * geom],
                           &model_.geom_size[3 * geom], from.data(), along.data(), type, nullptr);
  }
  return distance >= 0 ? from[2] + direction_z * distance : kNone;
}

}  // namespace landfall::sim
