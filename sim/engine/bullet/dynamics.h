#pragma once

#include <mujoco/mujoco.h>
#include <memory>

#include "sim/sensing/contacts.h"

namespace landfall::sim::bullet {

// Steps a MuJoCo model with Bullet's multibody dynamics, collisions and constraint solver. MuJoCo
// only evaluates the force elements (actuators, springs, dampers, air) and the poses that terms
// read. differences.h lists what is not the same. Not thread-safe.
class Dynamics {
 public:
  // `model` must outlive it, and `data` has the poses to start from. Masses, shapes and limits are
  // read now.
  Dynamics(const mjModel& model, const mjData& data);
  ~Dynamics();

  // Takes one physics step, as mj_step does, from `data`'s positions, velocities, controls and
  // applied forces.
  void Step(mjData& data);

  [[nodiscard]] Contacts contacts(const mjData& data) const;

 private:
  class World;
  std::unique_ptr<World> world_;
};

}  // namespace landfall::sim::bullet
