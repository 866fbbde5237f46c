#include "sim/engine/bullet/engine.h"

namespace landfall::sim {

void BulletEngine::Start(Lane& lane) {
  MujocoEngine::Start(lane);
  const MutablePhysics physics = PhysicsOf(lane);
  dynamics_[lane.index] = std::make_unique<bullet::Dynamics>(physics.model, physics.data);
}

void BulletEngine::Rebuild(Lane& lane) {
  const MutablePhysics physics = PhysicsOf(lane);
  mj_setState(&physics.model, &physics.data, physics.slots.physics(lane.state).data(),
              kStoredPhysics);
  mj_fwdKinematics(&physics.model, &physics.data);
  dynamics_[lane.index] = std::make_unique<bullet::Dynamics>(physics.model, physics.data);
}

Contacts BulletEngine::Integrate(const Lane& lane, mjData& data) {
  dynamics_[lane.index]->Step(data);
  return dynamics_[lane.index]->contacts(data);
}

}  // namespace landfall::sim
