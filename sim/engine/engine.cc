#include "sim/engine/engine.h"

#include <algorithm>

namespace landfall::sim {

Lane MakeLane(const World& world, int index) {
  const size_t joints = world.robot.joints.size();
  const size_t outputs = world.robot.Outputs().size();
  Lane lane{.index = index};
  lane.disturbance.forces_n.resize(world.is_disturbed ? world.model->nbody : 0);
  lane.efforts.resize(outputs);
  lane.added_friction.resize(std::ranges::count(world.motor_effects, &kLoadFriction) > 0 ? joints
                                                                                         : 0);
  lane.gravity_torques.resize(joints);
  Readings& readings = lane.readings;
  for (auto* values : {&readings.joint_position, &readings.encoder_position,
                       &readings.joint_velocity, &readings.joint_torque})
    values->resize(joints);
  for (auto* values : {&readings.peak_share, &readings.mean_effort, &readings.mean_square_effort})
    values->resize(outputs);
  readings.touching.resize(world.model->ngeom);
  readings.feet.resize(world.robot.feet.size());
  world.requests.Size(readings);
  return lane;
}

}  // namespace landfall::sim
