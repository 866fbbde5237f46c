#pragma once

#include <span>
#include <vector>

#include "common/base/random.h"
#include "sim/engine/world.h"
#include "sim/model/state.h"
#include "task/compile/task.h"

namespace landfall::task {

// Turns the true signals into one network's raw inputs. It applies each channel's delay, sample
// rate and packet loss, and then the sensors' noise. It is immutable, and keeps its history in the
// environment's state.
class Sensing {
 public:
  // `group`, `world` and `slots` must outlive this object.
  Sensing(const ObservationGroup& group, const sim::World& world, const sim::SimulationSlots& slots,
          sim::StateLayout& layout);

  // Adds the signals' true values to the delay lines. Call it after a reset, and after each physics
  // step if World::delays_sensors().
  void Record(const View& view, sim::State state) const;

  // Writes the raw inputs. Call it once per control step. `episode` is the episode's random stream,
  // and `scratch` must be as large as any signal or its sample.
  void Read(const View& view, Random episode, sim::State state, std::span<float> inputs,
            std::span<float> scratch) const;

 private:
  struct InputSlots {
    // The next three slots are empty if the input has no channel. `history` is the delay line, of
    // shape [physics steps, values], newest first.
    sim::Slot<float> history;
    // The last message that arrived, and when it was sampled.
    sim::Slot<float> held;
    sim::Slot<double> sampled_s;
    std::vector<sim::Slot<double>> sensor_memories;
  };

  // Writes the message that arrives in this step to `values`. Returns false if there is no new one.
  bool Receive(const ObservationGroup::Input& input, const InputSlots& stored, const View& view,
               Random episode, sim::State state, std::span<float> values) const;

  const ObservationGroup& group_;
  const sim::World& world_;
  const sim::SimulationSlots& slots_;
  std::vector<InputSlots> input_slots_;
};

}  // namespace landfall::task
