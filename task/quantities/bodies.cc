#include <cmath>

#include "common/base/text.h"
#include "policy/controller/onboard.h"
#include "task/quantities/families.h"

namespace landfall::task::quantities {
namespace {

// `lateral_sign` is the mirror's sign on the IMU's lateral axis: -1 for a direction, and 1 for a
// rotation. The other two axes get the opposite sign.
Mirror ImuMirror(const sim::Imu& imu, float lateral_sign) {
  Mirror mirror;
  for (int axis = 0; imu.lateral_axis >= 0 && axis < 3; ++axis)
    mirror.Add(axis, axis == imu.lateral_axis ? lateral_sign : -lateral_sign);
  return mirror;
}

// A geom whose pose is among the readings. Its `size` is MuJoCo's geom_size.
struct Solid {
  size_t frame;
  int type;
  sim::Vector3 size;

  // From a point in the geom's frame to its surface, or 0 from inside.
  [[nodiscard]] double DistanceFrom(const sim::Vector3& point) const {
    const auto beyond = [](double value, double half) {
      return std::max(0.0, std::abs(value) - half);
    };
    const auto [x, y, z] = point;
    if (type == mjGEOM_BOX)
      return std::hypot(beyond(x, size[0]), beyond(y, size[1]), beyond(z, size[2]));
    if (type == mjGEOM_CYLINDER)
      return std::hypot(beyond(std::hypot(x, y), size[0]), beyond(z, size[1]));
    return beyond(std::hypot(x, y, type == mjGEOM_CAPSULE ? beyond(z, size[1]) : z), size[0]);
  }
};

Result Distance(TermContext& context, const Names& names) {
  const mjModel& model = context.model();
  sim::ReadingRequests& requests = context.world().requests;
  ABSL_ASSIGN_OR_RETURN(const sim::Frame from, context.FindFrame(names[0]));
  const sim::NameSet among = sim::NameSet::Of(model, mjOBJ_GEOM);
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> geoms,
                        SelectNames(among, {names.begin() + 1, names.end()}));
  std::vector<Solid> solids;
  for (const int geom : geoms) {
    const int type = model.geom_type[geom];
    if (type != mjGEOM_SPHERE && type != mjGEOM_CAPSULE && type != mjGEOM_CYLINDER &&
        type != mjGEOM_BOX) {
      return absl::InvalidArgumentError(
          absl::StrCat("the geom ", Quoted(among.names()[geom]),
                       " must be a sphere, a capsule, a cylinder or a box"));
    }
    const double* size = &model.geom_size[ptrdiff_t{3} * geom];
    solids.push_back({requests.AddFrame({mjOBJ_GEOM, geom}), type, {size[0], size[1], size[2]}});
  }
  return Source::Of(solids.size(), [solids, origin = requests.AddFrame(from)]<typename Number>(
                                       const View& view, std::span<Number> out) {
    for (size_t i = 0; i < out.size(); ++i) {
      const sim::FrameReading& pose = view.robot.frames[solids[i].frame];
      std::array<double, 4> inverse{};
      sim::Vector3 point{};
      mju_negQuat(inverse.data(), pose.quaternion.data());
      mju_sub3(point.data(), view.robot.frames[origin].position.data(), pose.position.data());
      mju_rotVecQuat(point.data(), point.data(), inverse.data());
      out[i] = static_cast<Number>(solids[i].DistanceFrom(point));
    }
  });
}

}  // namespace

void AddBase(Definitions& all) {
  const auto add = [&all]<size_t kSize>(const char* name, const char* doc,
                                        std::array<double, kSize> sim::Readings::* array) {
    all.push_back({name, "", doc, 0, 0, [array](TermContext&, const Names&) -> Result {
                     return SliceSource(
                         kSize, [array](const View& view) { return std::span(view.robot.*array); });
                   }});
  };
  add("base_pos", "The base's position in the world frame, in m.", &sim::Readings::base_position);
  add("base_quat", "The base's orientation in the world frame, as a quaternion w x y z.",
      &sim::Readings::base_quaternion);
  add("base_lin_vel", "The base's linear velocity in its own frame, in m/s.",
      &sim::Readings::base_linear_velocity);
  ObservePrivileged(all.back(), "The base's linear velocity in its own frame, in m/s.", "m/s",
                    "base", [](TermContext&) { return Mirror::Signs({1, -1, 1}); });
  add("base_ang_vel", "The base's angular velocity in its own frame, in rad/s.",
      &sim::Readings::base_angular_velocity);
  all.back().observation = {
      .doc = "The gyroscope's reading: the IMU's angular velocity in its own frame, in rad/s.",
      .bind = [](TermContext& context) -> Observation {
        return {
            .signal = SensorSignal(policy::GyroscopeInput(), &sim::Readings::imu_angular_velocity),
            .mirror = ImuMirror(context.robot().imu, 1)};
      }};
  add("gravity", "The direction of gravity in the base's frame, as a unit vector.",
      &sim::Readings::gravity);
  all.back().observation = {.doc =
                                "The direction of gravity in the IMU's frame, as a unit vector. It "
                                "is computed from the signal `base_quat`.",
                            .bind = [](TermContext& context) -> Observation {
                              return {.feature = {.kind = policy::FeatureSpec::Kind::kGravity},
                                      .signal = BaseQuaternionSignal(),
                                      .mirror = ImuMirror(context.robot().imu, -1)};
                            }};
  all.push_back(ScalarQuantity("base_height", "The base's height above the ground below it, in m.",
                               [](const View& view) { return view.robot.base_height_m; }));
  ObservePrivileged(all.back(), "The base's height above the ground below it, in m.", "m", "world",
                    [](TermContext&) { return Mirror::Identity(1); });
}

void AddFrames(Definitions& all) {
  const auto add = [&all]<size_t kSize>(const char* name, const char* doc,
                                        std::array<double, kSize> sim::FrameReading::* array) {
    all.push_back(
        {name, "FRAME", doc, 1, 1, [array](TermContext& context, const Names& names) -> Result {
           ABSL_ASSIGN_OR_RETURN(const sim::Frame frame, context.FindFrame(names[0]));
           return SliceSource(
               kSize, [array, index = context.world().requests.AddFrame(frame)](const View& view) {
                 return std::span(view.robot.frames[index].*array);
               });
         }});
  };
  add("position", "The position of a site, a body, a geom or `tool` in the world frame, in m.",
      &sim::FrameReading::position);
  add("orientation",
      "The orientation of a site, a body, a geom or `tool` in the world frame, as a quaternion w x "
      "y z.",
      &sim::FrameReading::quaternion);
  add("velocity",
      "The linear velocity of a site, a body, a geom or `tool` in the world frame, in m/s.",
      &sim::FrameReading::linear_velocity);
  add("angular_velocity",
      "The angular velocity of a site, a body, a geom or `tool` in the world frame, in rad/s.",
      &sim::FrameReading::angular_velocity);
  all.push_back(
      {"surface_distance", "FRAME, GEOMS",
       "For each geom, the distance from the frame's origin to its surface, in m, or 0 from "
       "inside. "
       "The geoms must be spheres, capsules, cylinders or boxes, and count at their nominal size.",
       2, kAny, Distance});
}

}  // namespace landfall::task::quantities
