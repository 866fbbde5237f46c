#pragma once

#include <memory>
#include <vector>

#include "sim/engine/bullet/dynamics.h"
#include "sim/engine/mujoco/engine.h"

namespace landfall::sim {

// Bullet moves the bodies, and MuJoCo's structures only carry the forces in and the readings out.
// Bullet remembers contacts, which an environment's state does not hold, so an episode must stay in
// the lane in which it started. differences.h lists what it does not represent of a model.
class BulletEngine : public MujocoEngine {
 public:
  // `world` and `slots` must outlive it.
  BulletEngine(const World& world, const SimulationSlots& slots, int lanes)
      : MujocoEngine(world, slots, lanes), dynamics_(lanes) {}

  void Start(Lane& lane) override;
  void Rebuild(Lane& lane) override;

 private:
  Contacts Integrate(const Lane& lane, mjData& data) override;

  // One Bullet world for each lane. Each is built from the model as its episode drew it.
  std::vector<std::unique_ptr<bullet::Dynamics>> dynamics_;
};

}  // namespace landfall::sim
