// The part of Environment that applies the curriculum's conditions and the randomizers.
#include <algorithm>

#include "task/environment/environment.h"

namespace landfall::task {

void Environment::Randomize(sim::State state, int steps, size_t index, Random random, Range range,
                            sim::MutablePhysics& physics) const {
  const auto& [name, label, randomizer] = task_->randomizers[index];
  const int earlier_draws = randomizer.redraw_steps > 0 ? steps / randomizer.redraw_steps : 0;
  Draw draw(random.Fork(label).Fork(earlier_draws), range, randomizer.spread);
  if (randomizer.apply) randomizer.apply(draw, physics);
  draws_(state)[index] = draw.Mean();
}

void Environment::Redraw(sim::State state, int steps, int lane) {
  simulator_.Redraw(lane, state, [&](sim::MutablePhysics& physics) {
    for (size_t i = 0; i < ranges_.size(); ++i)
      Randomize(state, steps, i, physics_random_(state)[0], ranges_(state)[i], physics);
  });
}

// Draws start from the nominal model, so every randomizer is applied again. Those that are not due
// draw the same values as before.
void Environment::RedrawIfDue(sim::State state, int lane) {
  const int steps = episode_(state)[0].step;
  const auto is_due = [steps](const Bound<Randomizer>& randomizer) {
    return randomizer.term.redraw_steps > 0 && steps % randomizer.term.redraw_steps == 0;
  };
  if (steps > 0 && std::ranges::any_of(task_->randomizers, is_due)) Redraw(state, steps, lane);
}

// A draw that is due now belongs to the next step. Unpacking again undoes whatever a randomizer has
// done to the dynamic state.
void Environment::Unpack(std::span<const std::byte> packed, sim::State state, int lane) {
  layout_.Unpack(packed, state);
  Redraw(state, std::max(0, episode_(state)[0].step - 1), lane);
  layout_.Unpack(packed, state);
}

void Environment::ApplyConditions(sim::State state, const proto::Conditions& conditions) const {
  Episode& episode = episode_(state)[0];
  episode.stage = conditions.stage();
  std::ranges::copy(conditions.track_stages(), track_stages_(state).begin());
  auto range = conditions.ranges().begin() + std::ssize(task_->randomizers);
  for (Range& setting : settings_(state)) {
    setting = {range->low(), range->high()};
    ++range;
  }
  episode.pinned_bound = -1;
  Random random = RandomFor(state, Random::Label("curriculum.adr"));
  if (conditions.bounds().empty() || random.Uniform() >= conditions.pinned_share()) return;
  episode.pinned_bound = static_cast<int32_t>(random.Below(conditions.bounds_size()));
  const proto::Bound& bound = conditions.bounds(episode.pinned_bound);
  const proto::Range& ends = conditions.ranges(bound.setting());
  episode.pinned_value = bound.high() ? ends.high() : ends.low();
}

void Environment::Disturb(sim::State state, sim::Disturbance& disturbance) const {
  const Episode& episode = episode_(state)[0];
  std::span<double> memory = disturbance_memory_(state);
  for (size_t i = 0; i < task_->randomizers.size(); ++i) {
    const auto& [name, label, randomizer] = task_->randomizers[i];
    if (!randomizer.disturb) continue;
    DisturbanceContext now{draws_(state)[i], episode.step - 1, episode.random.Fork(label),
                           RandomFor(state, label), memory.first(randomizer.memory_size)};
    randomizer.disturb(now, disturbance);
    memory = memory.subspan(randomizer.memory_size);
  }
}

}  // namespace landfall::task
