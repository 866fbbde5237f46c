#include "sim/render/ray_caster.h"

#include <algorithm>
#include <utility>

#include "sim/model/soft_objects.h"
#include "sim/model/terrain.h"

namespace landfall::sim {

const float* RgbaOf(const mjModel& model, ptrdiff_t geom) {
  const ptrdiff_t material = model.geom_matid[geom];
  return material >= 0 ? &model.mat_rgba[4 * material] : &model.geom_rgba[4 * geom];
}

bool IsVisible(const mjModel& model, int geom) {
  if (RgbaOf(model, geom)[3] == 0) return false;
  const int body = model.geom_bodyid[geom];
  const int* groups = &model.geom_group[model.body_geomadr[body]];
  return model.geom_group[geom] < 3 || body == 0 ||
         *std::min_element(groups, groups + model.body_geomnum[body]) >= 3;
}

RayCaster::RayCaster(const mjModel& model, const mjData& data, const MeshIndex* meshes)
    : model_(model),
      data_(data),
      meshes_(meshes),
      terrain_(mj_name2id(&model, mjOBJ_HFIELD, kTerrainName)),
      flexes_(model.ngeom, -1) {
  for (int flex = 0; flex < model.nflex; ++flex) {
    if (const int geom = GeomOfFlex(model, flex); geom >= 0) flexes_[geom] = flex;
  }
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (IsVisible(model, geom)) (IsGround(geom) ? grounds_ : things_).push_back(geom);
  }
}

bool RayCaster::IsGround(ptrdiff_t geom) const {
  return model_.geom_type[geom] == mjGEOM_PLANE || model_.geom_type[geom] == mjGEOM_HFIELD;
}

Vector RayCaster::ColourOf(ptrdiff_t geom) const {
  const float* rgba = RgbaOf(model_, geom);
  return {{rgba[0], rgba[1], rgba[2]}};
}

void RayCaster::TryGround(const Ray& ray, double farthest_m, Hit& hit) const {
  for (const ptrdiff_t geom : grounds_) {
    const bool is_terrain =
        model_.geom_type[geom] == mjGEOM_HFIELD && model_.geom_dataid[geom] == terrain_;
    is_terrain ? MarchOverTerrain(geom, ray, farthest_m, hit) : Try(geom, ray, hit);
  }
}

void RayCaster::TryThings(std::span<const int> things, const Ray& ray, Hit& hit) const {
  for (const ptrdiff_t geom : things) {
    if (ray.Nears(CentreOf(geom), RadiusOf(geom))) Try(geom, ray, hit);
  }
}

double RayCaster::FlexRadius(ptrdiff_t geom) const {
  const int flex = flexes_[geom];
  double square = 0;
  for (ptrdiff_t i = 0; i < model_.flex_vertnum[flex]; ++i) {
    const Vector way =
        Vector::At(&data_.flexvert_xpos[3 * (model_.flex_vertadr[flex] + i)]) - CentreOf(geom);
    square = std::max(square, way.Dot(way));
  }
  return std::sqrt(square) + model_.flex_radius[flex];
}

void RayCaster::Try(ptrdiff_t geom, const Ray& ray, Hit& hit) const {
  const double* from = ray.origin.v.data();
  const double* along = ray.direction.v.data();
  const int type = model_.geom_type[geom];
  Vector normal;
  double distance = -1;
  if (IsSoftBox(geom)) {
    distance = mj_rayFlex(&model_, &data_, /*flex_layer=*/0, /*flg_vert=*/false, /*flg_edge=*/false,
                          /*flg_face=*/true, /*flg_skin=*/true, flexes_[geom], from, along, nullptr,
                          normal.v.data());
    if (normal.Dot(ray.direction) > 0) normal = normal * -1;
  } else if (type == mjGEOM_HFIELD) {
    distance = mj_rayHfield(&model_, &data_, static_cast<int>(geom), from, along, normal.v.data());
  } else if (type == mjGEOM_MESH && meshes_ != nullptr) {
    const double* axes = &data_.geom_xmat[9 * geom];
    Ray local;
    mju_mulMatTVec3(local.origin.v.data(), axes, (ray.origin - CentreOf(geom)).v.data());
    mju_mulMatTVec3(local.direction.v.data(), axes, along);
    distance = meshes_->Intersect(model_.geom_dataid[geom], model_.geom_rbound[geom], local,
                                  hit.distance, normal);
    mju_mulMatVec3(normal.v.data(), axes, normal.v.data());
  } else if (type == mjGEOM_MESH || type == mjGEOM_SDF) {
    distance = mj_rayMesh(&model_, &data_, static_cast<int>(geom), from, along, normal.v.data());
  } else {
    // A plane collides beyond its drawn size, so it gets the size 0, which means infinite.
    const Vector size = type == mjGEOM_PLANE ? Vector{} : Vector::At(&model_.geom_size[3 * geom]);
    distance = mju_rayGeom(&data_.geom_xpos[3 * geom], &data_.geom_xmat[9 * geom], size.v.data(),
                           from, along, type, normal.v.data());
  }
  if (distance >= 0 && distance < hit.distance) hit = {distance, geom, normal};
}

// Finds the hit by ray marching and bisection. mj_rayHfield tests every cell under the ray's
// bounding box, which is a hundred times slower.
void RayCaster::MarchOverTerrain(ptrdiff_t geom, const Ray& ray, double farthest_m,
                                 Hit& hit) const {
  const auto height = [this](double x, double y) { return FieldHeight(model_, terrain_, x, y); };
  const auto clearance = [&](double distance) {
    const auto [x, y, z] = (ray.origin + ray.direction * distance).v;
    return z - height(x, y);
  };
  double near = 0;
  double far = 0;
  double above = clearance(0);
  while (above > 0) {
    near = std::exchange(far, far + std::max(0.7 * above, 0.01 * (far + 1)));
    if (near > farthest_m) return;
    above = clearance(far);
  }
  for (int i = 0; i < 7; ++i) (clearance((near + far) / 2) > 0 ? near : far) = (near + far) / 2;
  const auto [x, y, z] = (ray.origin + ray.direction * near).v;
  constexpr double kStep = 0.01;
  const Vector normal = Vector{
      {height(x, y) - height(x + kStep, y), height(x, y) - height(x, y + kStep),
       kStep}}.Unit();
  if (near < hit.distance) hit = {near, geom, normal};
}

}  // namespace landfall::sim
