#pragma once

#include <memory>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/engine/lanes/block.h"
#include "sim/engine/lanes/reader.h"
#include "sim/engine/lanes/transfer.h"

namespace landfall::sim {

// The engine that steps MuJoCo's equations in float32, with one environment in each SIMD lane.
// Episodes start in MuJoCo's own structures. It is fastest if each lane keeps its environment from
// one control step to the next.
class LanesEngine : public Engine {
 public:
  // `world` and `slots` must outlive it, and lanes::UnsupportedFeature must find nothing.
  LanesEngine(const World& world, const SimulationSlots& slots, int lanes);

  MutablePhysics PhysicsOf(const Lane& lane) override;
  void Start(Lane& lane) override;
  void Rebuild(Lane& /*lane*/) override {}
  void Load(Lane& lane) override;
  void Advance(std::span<Lane* const> lanes, int substep) override;
  void ReadBodies(Lane& lane, bool everything) override;
  void Store(Lane& lane) override;
  // The probe sees a copy of each lane's state, with MuJoCo's own contacts for it.
  void SetProbe(Probe probe) override { probe_ = std::move(probe); }

 private:
  void Patch(const Lane& lane);
  void LoadParameters(const Lane& lane, lanes::Seat& seat);
  void CallProbe(const Lane& lane, int substep);

  const World& world_;
  const SimulationSlots& slots_;
  lanes::Plan plan_;
  lanes::NarrowPhase narrow_phase_;
  lanes::Transfer transfer_;
  // One environment at a time in MuJoCo's structures.
  ModelPtr model_;
  DataPtr data_;
  Ground ground_;
  lanes::Reader reader_;
  std::vector<std::unique_ptr<lanes::Block>> blocks_;
  // By lane.
  std::vector<lanes::Seat> seats_;
  // The lane whose episode is being started in `data_`, or -1.
  int starting_ = -1;
  std::vector<double> probed_state_;
  Probe probe_;
};

}  // namespace landfall::sim
