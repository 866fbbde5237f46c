#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "common/sim/geometry.h"
#include "common/task/binder.h"
#include "common/task/term.h"

namespace landfall::task {
namespace {

double LowestPointOfRobot(sim::Plant& plant) {
  mj_kinematics(&plant.model, &plant.data);
  double lowest = std::numeric_limits<double>::infinity();
  for (int geom = 0; geom < plant.model.ngeom; ++geom) {
    if (!plant.robot.owns_geom[geom]) continue;
    lowest = std::min(lowest, sim::LowestPoint(plant.model, plant.data, geom));
  }
  return std::isinf(lowest) ? 0 : lowest;
}

}  // namespace

Catalog<Event> EventTerms() {
  using enum Parameter::Kind;
  return {
      {"reset_joints",
       "Starts each driven joint near its default pose, within its range.",
       {MarkStaged({"offset_rad", kNumber, "0.1", "The largest offset, either way.", {0, 100}})},
       [](Binder& binder) -> Event {
         return [largest = binder.StagedValue("offset_rad")](Occasion& now) {
           auto& [step, random, settings, plant] = now;
           const double offset = largest.In(settings).low;
           for (int i = 0; i < plant.robot.joint_count(); ++i) {
             const policy::JointSpec& joint = plant.robot.joints[i];
             plant.data.qpos[plant.robot.position_indices[i]] =
                 std::clamp<double>(joint.default_position + random.Uniform(-offset, offset),
                                    joint.lower_limit, joint.upper_limit);
           }
         };
       }},

      {"reset_base",
       "Turns a floating base about the vertical and sets it just above the ground. List it after "
       "the events that move joints.",
       {{"yaw_rad", kNumber, "0", "The largest turn, either way.", {0, 7}},
        {"clearance_m", kNumber, "0.005", "The height of the robot's lowest point.", {0, 100}}},
       [](Binder& binder) -> Event {
         binder.Require(binder.robot().floats(), "needs a base with a free joint");
         return [yaw = binder.Number("yaw_rad"),
                 clearance = binder.Number("clearance_m")](Occasion& now) {
           auto& [step, random, settings, plant] = now;
           mjtNum* pose = &plant.data.qpos[plant.robot.base_position_index];
           const double half_turn = random.Uniform(-yaw, yaw) / 2;
           const std::array<mjtNum, 4> turn = {std::cos(half_turn), 0, 0, std::sin(half_turn)};
           mju_mulQuat(pose + 3, turn.data(), pose + 3);
           pose[2] += clearance - LowestPointOfRobot(plant);
         };
       }},
  };
}

}  // namespace landfall::task
