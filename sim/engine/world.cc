#include "sim/engine/world.h"

namespace landfall::sim {
namespace {

// Where a model routes its gravity compensation through the actuators, that counts against the
// torque limit, though it is nothing that the robot's own controller promises.
std::vector<policy::JointSpec> ServoSpecs(const Robot& robot) {
  std::vector<policy::JointSpec> specs = robot.Outputs();
  for (const int joint : robot.lifting_joints) specs[joint].compensates_gravity = true;
  return specs;
}

}  // namespace

SimulationSlots::SimulationSlots(const World& world, StateLayout& layout)
    : timestep_s(world.model->opt.timestep),
      servo(ServoSpecs(world.robot), timestep_s, world.substeps, world.channels[0].max_age_s,
            layout),
      motors(world.motor_effects, world.robot.Outputs().size(), layout),
      network(world.robot.actuator_network, layout),
      channels(layout.AddParameters<Channel>(world.delays_sensors() ? world.channels.size() : 1)),
      imu_mount(layout.AddParameters<double>(world.misaligns_imu ? 4 : 0)),
      fault_scale(layout.AddParameters<double>(world.scales_sensor_faults ? 1 : 0)),
      lighting(
          layout.AddParameters<Looks::Lighting>(world.has_cameras() || world.has_gels() ? 1 : 0)),
      lenses(layout.AddParameters<Looks::Lens>(world.has_cameras() ? world.channels.size() : 0)),
      textures(layout.AddParameters<double>(world.has_cameras() ? world.model->ngeom : 0)),
      gels(layout.AddParameters<GelLook>(world.has_gels() ? world.channels.size() : 0)),
      physics(layout.Add<double>(mj_stateSize(world.model.get(), kStoredPhysics))),
      patch(layout.AddParameters<double>(world.patch.size(), kPatchLabel)),
      swings(layout.Add<Swing>(world.robot.feet.size())),
      parameter_bytes(layout.parameter_bytes()) {
  const mjModel& model = *world.model;
  // mj_getState writes the parts of a state in the order of their flags.
  const auto start_of = [&model](int part) {
    return mj_stateSize(&model, kStoredPhysics & (part - 1));
  };
  for (const int part : {mjSTATE_QPOS, mjSTATE_QVEL, mjSTATE_WARMSTART})
    layout.Narrow(physics.Part(start_of(part), mj_stateSize(&model, part)));
  layout.Narrow(swings);
}

void CompensateNominalMasses(const World& world, mjModel& model) {
  const mjModel& nominal = *world.model;
  for (int body = 1; world.robot.compensates_gravity && body < nominal.nbody; ++body) {
    if (nominal.body_mass[body] > 0)
      model.body_gravcomp[body] =
          nominal.body_gravcomp[body] * nominal.body_mass[body] / model.body_mass[body];
  }
}

}  // namespace landfall::sim
