#include <cstddef>
#include <utility>

#include "common/task/binder.h"
#include "common/task/term.h"

namespace landfall::task {
namespace {

using enum Parameter::Kind;

// Every randomizer has this as its first parameter. Its limits hold for the stages' ranges too.
Parameter DrawnFrom(double min, double max) {
  return {
      "range", kRange, "", "One value is drawn uniformly from this for each episode.", {min, max}};
}

Randomizer MassScale(Binder& binder) {
  binder.world().patch.AddInertial(binder.model());
  return [bodies = binder.Select("bodies", mjOBJ_BODY)](double scale, sim::Plant& plant) {
    for (const ptrdiff_t body : bodies) {
      plant.model.body_mass[body] *= scale;
      mju_scl3(&plant.model.body_inertia[3 * body], &plant.model.body_inertia[3 * body], scale);
    }
  };
}

// MuJoCo gives a contact the larger of its geoms' coefficients, or an explicit pair's own. Setting
// all of them is what makes a low draw count.
Randomizer Friction(Binder& binder) {
  binder.world().patch.Add(&mjModel::geom_friction, 3 * binder.model().ngeom);
  binder.world().patch.Add(&mjModel::pair_friction, 5 * binder.model().npair);
  return [](double friction, sim::Plant& plant) {
    mjModel& model = plant.model;
    for (ptrdiff_t geom = 0; geom < model.ngeom; ++geom) model.geom_friction[3 * geom] = friction;
    for (ptrdiff_t pair = 0; pair < model.npair; ++pair) {
      model.pair_friction[5 * pair] = model.pair_friction[5 * pair + 1] = friction;
    }
  };
}

Randomizer Latency(Binder& binder) {
  binder.world().max_latency_s += binder.widest_range.high / 1000;
  return [](double latency_ms, sim::Plant& plant) { plant.servo.latency_s += latency_ms / 1000; };
}

Randomizer DampingScale(Binder& binder) {
  binder.world().patch.Add(&mjModel::dof_damping, binder.model().nv);
  return [joints = binder.Select("joints", binder.robot().JointNames())](double scale,
                                                                         sim::Plant& plant) {
    for (const int joint : joints)
      plant.model.dof_damping[plant.robot.velocity_indices[joint]] *= scale;
  };
}

Randomizer GainScale(Binder& binder) {
  return [joints = binder.Select("joints", binder.robot().JointNames())](double scale,
                                                                         sim::Plant& plant) {
    for (const int joint : joints) {
      plant.servo.kp[joint] *= scale;
      plant.servo.kd[joint] *= scale;
    }
  };
}

}  // namespace

Catalog<Randomizer> RandomizerTerms() {
  const Parameter joints{"joints", kNames, "'*'", "The driven joints that share the draw."};
  return {
      {"mass_scale",
       "Scales masses and inertias.",
       {DrawnFrom(0.01, 100), {"bodies", kNames, "'*'", "The bodies that share the draw."}},
       MassScale},
      {"friction", "Sets the sliding friction of every contact.", {DrawnFrom(0.001, 10)}, Friction},
      {"latency_ms",
       "Delays the joint targets. It need not be a multiple of the physics step.",
       {DrawnFrom(0, 1000)},
       Latency},
      {"joint_damping_scale",
       "Scales the model's passive joint damping.",
       {DrawnFrom(0, 100), joints},
       DampingScale},
      {"actuator_gain_scale",
       "Scales the servos' kp and kd.",
       {DrawnFrom(0, 100), joints},
       GainScale},
  };
}

}  // namespace landfall::task
