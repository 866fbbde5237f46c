#include "sim/render/lidar.h"

#include <algorithm>

namespace landfall::sim {

Ray Lidar::RayOf(const FrameReading& pose, const Vector& direction) const {
  const auto in_world = [&pose](Vector vector) {
    mju_rotVecQuat(vector.v.data(), vector.v.data(), pose.quaternion.data());
    return vector;
  };
  return {Vector{pose.position} + in_world(position), in_world(direction)};
}

void Lidar::Scan(const mjModel& model, const mjData& data, const RayCaster& caster,
                 std::vector<int>& in_range, std::span<float> distances_m) const {
  const FrameReading pose = mount.PoseIn(data);
  const auto [origin, normal] = RayOf(pose, {{0, 0, 1}});
  const int housing = model.body_weldid[mount.Body(model)];
  in_range.clear();
  for (const int geom : caster.things()) {
    const Vector way = caster.CentreOf(geom) - origin;
    const double radius = model.geom_rbound[geom];
    if ((housing == 0 || model.body_weldid[model.geom_bodyid[geom]] != housing) &&
        std::abs(way.Dot(normal)) <= radius && way.Length() - radius <= farthest_m)
      in_range.push_back(geom);
  }
  for (size_t i = 0; i < directions.size(); ++i) {
    const Ray ray = RayOf(pose, directions[i]);
    Hit hit;
    caster.TryGround(ray, farthest_m, hit);
    caster.TryThings(in_range, ray, hit);
    distances_m[i] =
        hit.distance < nearest_m ? 0 : static_cast<float>(std::min(hit.distance, farthest_m));
  }
}

}  // namespace landfall::sim
