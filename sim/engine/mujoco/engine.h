#pragma once

#include <memory>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/engine/mujoco/stepper.h"
#include "sim/sensing/contacts.h"

namespace landfall::sim {

// The engine that steps with MuJoCo. Each lane has an mjData, and all share one mjModel, which is
// patched with the parameters of the lane that is being stepped. A single lane is the fastest.
class MujocoEngine : public Engine {
 public:
  // `world` and `slots` must outlive it.
  MujocoEngine(const World& world, const SimulationSlots& slots, int lanes);

  MutablePhysics PhysicsOf(const Lane& lane) override;
  void Start(Lane& lane) override;
  void Rebuild(Lane& /*lane*/) override {}
  void Load(Lane& lane) override;
  void Advance(std::span<Lane* const> lanes, int substep) override;
  void ReadBodies(Lane& lane, bool everything) override;
  void Store(Lane& lane) override;
  void SetProbe(Probe probe) override { probe_ = std::move(probe); }

 protected:
  // Takes one physics step, as mj_step does, and returns its contacts.
  virtual Contacts Integrate(const Lane& lane, mjData& data);

 private:
  struct LaneData {
    DataPtr data;
    Ground ground;
    // By joint: the Coulomb friction without load.
    std::vector<double> idle_friction;
  };

  // Patches the shared model with the lane's parameters, unless the lane is already selected.
  LaneData& Select(const Lane& lane);
  void Patch(const Lane& lane);
  void Actuate(const Lane& lane, LaneData& lane_data);
  [[nodiscard]] bool HasDiverged(const mjData& data) const;

  const World& world_;
  const SimulationSlots& slots_;
  ModelPtr model_;
  Stepper stepper_;
  // For each flex, the geom that stands for it, or -1.
  std::vector<int> flex_geoms_;
  std::vector<LaneData> lane_data_;
  int selected_ = 0;
  Probe probe_;
};

}  // namespace landfall::sim
