#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sim/engine/engine.h"

namespace landfall::sim {

// A controller's own targets are held within the torque limits, as the safety layer would hold
// them. Those that have passed the layer, or that a log recorded, go to the servos as they are.
enum class TargetSource : uint8_t { kController, kSafetyLayer };

// Steps any number of environments, a batch of up to lanes() at a time: Begin each, Advance the
// batch, and Finish each. It adds the channel of the actions, the servos, the motors and the
// sensors' offsets to an engine's physics. Nothing carries over from one control step to the next
// except through the State, or in Bullet through the lane. Use one per thread.
class Simulator {
 public:
  using Change = absl::FunctionRef<void(MutablePhysics&)>;

  // `world` and `slots` must outlive it.
  Simulator(const World& world, const SimulationSlots& slots,
            EngineKind engine = EngineKind::kMujoco, int lanes = 1);

  [[nodiscard]] int lanes() const { return static_cast<int>(lanes_.size()); }

  // In the next calls, `index` is the number of a lane.

  // Starts from the nominal model, lets `randomize` change it, puts the robot in its default pose
  // and lets `arrange` change that.
  void Reset(int index, State state, Change randomize, Change arrange);

  // In mid-episode, between steps: draws the parameters again by applying `randomize` to the
  // nominal model. The motion and the delayed messages are kept.
  void Redraw(int index, State state, Change randomize);

  // Sends the targets for one control period. `random` is for the action's channel. With `audits`,
  // the contacts and the efforts are audited even if no term needs that. Returns the step's
  // disturbance, which starts as none, for the caller to fill in.
  Disturbance& Begin(int index, State state, std::span<const float> targets, TargetSource source,
                     Random random, bool audits = false);

  // Runs the control period in every lane that has begun one. If the world delays sensors, it calls
  // `sample` after each physics step for each lane, whose readings are then the current ones.
  void Advance(absl::FunctionRef<void(State)> sample);

  // Returns false if the physics diverged; then the state needs a Reset and the readings mean
  // nothing.
  [[nodiscard]] bool Finish(int index);

  // Just after Finish: the lane's physics, with current poses. What the caller changes in it is
  // lost, unless it then calls Commit, which also takes the readings again.
  MutablePhysics Open();
  void Commit();

  // The lane that was last reset, sampled or finished, and its readings and physics.
  [[nodiscard]] int current_lane() const { return current_->index; }
  [[nodiscard]] const Readings& readings() const { return current_->readings; }
  MutablePhysics physics() { return engine_->PhysicsOf(*current_); }

  // The renderer for the current lane's cameras and lidars, or null if there is none.
  [[nodiscard]] Renderer* renderer() const { return renderer_.get(); }

  void set_probe(Engine::Probe probe) { engine_->SetProbe(std::move(probe)); }

 private:
  Lane& AttachState(int lane, State state);
  void Randomize(Lane& lane, Change randomize);
  void Actuate(Lane& lane, int substep);
  void AuditTorques(Lane& lane, const MotorStep& step) const;
  void AfterPhysicsStep(Lane& lane);
  void AddEncoderOffsets(Lane& lane) const;
  void MisalignImu(Lane& lane) const;
  // Updates the feet's readings from the contacts so far. With `commits`, the swings' timers move
  // on.
  void ReadSwings(Lane& lane, double elapsed_s, bool commits) const;

  const World& world_;
  const SimulationSlots& slots_;
  std::unique_ptr<Engine> engine_;
  std::vector<Lane> lanes_;
  // By lane: whether its efforts are audited in the current control step.
  std::vector<bool> is_audited_;
  // By lane: whether the targets that were just sent have yet to be limited.
  std::vector<bool> limits_targets_;
  std::vector<Lane*> begun_;
  Lane* current_;
  std::unique_ptr<Renderer> renderer_;
  std::vector<double> nominal_patch_;
  std::vector<double> initial_physics_;
};

}  // namespace landfall::sim
