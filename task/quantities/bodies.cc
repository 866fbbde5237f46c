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
}

}  // namespace landfall::task::quantities
