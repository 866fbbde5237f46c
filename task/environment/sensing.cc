#include "task/environment/sensing.h"

#include <algorithm>
#include <cmath>

namespace landfall::task {

Sensing::Sensing(const ObservationGroup& group, const sim::World& world,
                 const sim::SimulationSlots& slots, sim::StateLayout& layout)
    : group_(group), world_(world), slots_(slots) {
  for (const ObservationGroup::Input& input : group.inputs) {
    InputSlots& stored = input_slots_.emplace_back();
    if (input.channel) {
      const double steps = world.channels[*input.channel].max_age_s / world.model->opt.timestep;
      stored.history =
          layout.Add<float>((2 + static_cast<size_t>(steps)) * input.signal.read_size());
      stored.held = layout.Add<float>(input.signal.spec.size);
      stored.sampled_s = layout.Add<double>();
    }
    for (const Bound<Sensor>& sensor : input.sensors)
      stored.sensor_memories.push_back(layout.Add<double>(sensor.term.memory_size));
  }
}

void Sensing::Record(const View& view, sim::State state) const {
  for (size_t i = 0; i < input_slots_.size(); ++i) {
    const std::span<float> history = input_slots_[i].history(state);
    if (history.empty()) continue;
    const Signal& signal = group_.inputs[i].signal;
    const size_t size = signal.read_size();
    std::shift_right(history.begin(), history.end(), static_cast<ptrdiff_t>(size));
    // At step 0 the whole history is filled, as if the robot had always been in its starting state.
    for (size_t at = 0; at < (view.step == 0 ? history.size() : size); at += size)
      signal.read(view, history.subspan(at, size));
  }
}

void Sensing::Read(const View& view, Random episode, sim::State state, std::span<float> inputs,
                   std::span<float> scratch) const {
  for (size_t i = 0; i < input_slots_.size(); ++i) {
    const ObservationGroup::Input& input = group_.inputs[i];
    const InputSlots& stored = input_slots_[i];
    const std::span<float> values = inputs.first(input.signal.spec.size);
    inputs = inputs.subspan(values.size());
    const std::span<float> sample =
        input.signal.render ? scratch.first(input.signal.sample_size) : values;
    if (!input.channel) {
      input.signal.read(view, sample);
    } else if (!Receive(input, stored, view, episode, state, sample)) {
      std::ranges::copy(stored.held(state), values.begin());
      continue;
    }
    if (input.signal.render) input.signal.render(view, sample, values);
    const std::span<float> truth = scratch.first(world_.scales_sensor_faults ? values.size() : 0);
    std::copy_n(values.begin(), truth.size(), truth.begin());
    for (size_t k = 0; k < input.sensors.size(); ++k) {
      const Bound<Sensor>& sensor = input.sensors[k];
      Random random = episode.Fork(sensor.label).Fork(view.step);
      sensor.term.apply_noise(view, random, stored.sensor_memories[k](state), values);
    }
    for (size_t k = 0; k < truth.size(); ++k)
      values[k] = std::lerp(truth[k], values[k], static_cast<float>(slots_.fault_scale(state)[0]));
    if (input.channel) std::ranges::copy(values, stored.held(state).begin());
  }
}

bool Sensing::Receive(const ObservationGroup::Input& input, const InputSlots& stored,
                      const View& view, Random episode, sim::State state,
                      std::span<float> values) const {
  const int index = input.channel.value_or(0);
  const sim::Channel& channel = slots_.channels(state)[index];
  Random episode_random = episode.Fork(Random::Label(world_.channels[index].name));
  Random random = episode_random.Fork(view.step);
  double sampled_s = view.time_s - world_.channels[index].DrawDelay(channel, random);
  if (const double period = channel.sample_period_s; period > 0) {
    // The sensor's clock is not synchronised with the controller's, so each episode draws its
    // phase.
    const double phase = episode_random.Uniform();
    sampled_s = (std::floor(sampled_s / period - phase) + phase) * period;
  }
  double& last_s = stored.sampled_s(state)[0];
  if (view.step > 0 && (sampled_s <= last_s || random.Uniform() < channel.loss)) return false;
  last_s = sampled_s;

  const std::span<const float> history = stored.history(state);
  const size_t size = values.size();
  const double age = (view.time_s - sampled_s) / world_.model->opt.timestep;
  const size_t newer = std::min(static_cast<size_t>(age), history.size() / size - 2);
  const auto share = static_cast<float>(age - static_cast<double>(newer));
  for (size_t i = 0; i < size; ++i)
    values[i] = std::lerp(history[newer * size + i], history[(newer + 1) * size + i], share);
  return true;
}

}  // namespace landfall::task
