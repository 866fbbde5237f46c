#pragma once

#include <span>
#include <vector>

#include "common/base/random.h"
#include "sim/engine/world.h"
#include "sim/state.h"
#include "task/compile/task.h"

namespace landfall::task {

// The way from the true signals to one network's raw inputs: each channel's delay, sampling and
// losses, and then the sensors' faults. Immutable; what it remembers is in the environment's state.
class Sensing {
 public:
  // The first three must outlive it.
  Sensing(const ObservationGroup& group, const sim::World& world, const sim::SimulationSlots& slots,
          sim::StateLayout& layout);

  // Call this after a reset, and after each physics step if World::delays_sensors().
  void Record(const View& view, sim::State state) const;

  // Call this once a control step. `episode` is the episode's random stream, and `scratch` is as
  // large as any signal or its sample.
  void Read(const View& view, Random episode, sim::State state, std::span<float> inputs,
            std::span<float> scratch) const;

 private:
  struct InputSlots {
    // These three are empty if the input has no channel.
    // [physics steps, values], newest first.
    sim::Slot<float> history;
    // The last message that arrived, and when it was sampled.
    sim::Slot<float> held;
    sim::Slot<double> sampled_s;
    std::vector<sim::Slot<double>> sensor_memories;
  };

  // Returns false if no new message has arrived.
  bool Receive(const ObservationGroup::Input& input, const InputSlots& stored, const View& view,
               Random episode, sim::State state, std::span<float> values) const;

  const ObservationGroup& group_;
  const sim::World& world_;
  const sim::SimulationSlots& slots_;
  std::vector<InputSlots> input_slots_;
};

}  // namespace landfall::task
