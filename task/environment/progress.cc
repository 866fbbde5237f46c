// The part of Environment that sets an episode up and moves its task on: the starting state, the
// events, the commands and the variables.
#include <algorithm>

#include "task/curriculum/motion_starts.h"
#include "task/environment/environment.h"
#include "task/terms/clearance.h"

namespace landfall::task {

void Environment::ChooseStart(sim::State state, const proto::Conditions& conditions) const {
  Random random = RandomFor(state, Random::Label("starts"));
  if (task_->motion) {
    const int step = start_row_(state)[0] =
        DrawMotionStart(task_->curriculum_spec.motion(), conditions.motion_starts(), random);
    Episode& episode = episode_(state)[0];
    episode.step_limit = std::min(episode.step_limit, task_->episode_steps - step);
    controller_.SeekMotion(step, controller_memory_(state));
    critic_observer_.SeekMotion(step, critic_memory_(state));
  } else if (task_->starts.size() > 0) {
    start_row_(state)[0] = random.Uniform() < task_->experiment().starts().share()
                               ? static_cast<int32_t>(random.Below(task_->starts.size()))
                               : -1;
  }
}

std::span<const double> Environment::StartingPose(sim::State state) const {
  if (start_row_.size() == 0 || start_row_(state)[0] < 0) return task_->world.robot.default_qpos;
  return (task_->motion ? task_->motion->positions : task_->starts)[start_row_(state)[0]];
}

EventContext Environment::ContextFor(sim::State state, uint64_t label,
                                     sim::MutablePhysics& physics) const {
  return {{episode_(state)[0].step, RandomFor(state, label), settings_(state)},
          physics,
          StartingPose(state)};
}

void Environment::Arrange(sim::State state, sim::MutablePhysics& physics) const {
  const bool starts_from_data = start_row_.size() > 0 && start_row_(state)[0] >= 0;
  if (starts_from_data) {
    std::ranges::copy(StartingPose(state), physics.data.qpos);
    physics.robot.linkages.Close(physics.model, physics.data);
  }
  // A robot stands still before its clip begins.
  if (task_->motion && start_row_(state)[0] > 0)
    std::ranges::copy(task_->motion->velocities[start_row_(state)[0]], physics.data.qvel);
  for (const auto& [name, label, event] : task_->events) {
    if (event.when) continue;
    EventContext now = ContextFor(state, label, physics);
    event.apply(now);
  }
  if (!starts_from_data || !physics.robot.floats() || !physics.ground.has_floor()) return;
  if (const double clearance = ClearanceOf(physics.robot.base_body, physics); clearance < 0)
    Lift(physics.robot.base_body, clearance, 0, physics);
}

void Environment::DrawCommands(sim::State state) {
  const int step = episode_(state)[0].step;
  std::span<double> values = command_(state);
  for (size_t i = 0; i < task_->commands.size(); ++i) {
    const auto& [name, label, command] = task_->commands[i];
    const std::span<double> own = values.first(command.size);
    values = values.subspan(command.size);
    if (step > 0 && !is_command_due_[i]) continue;
    if (command.draw) {
      CommandContext now{step, RandomFor(state, label), settings_(state)};
      command.draw(now, own);
      continue;
    }
    sim::MutablePhysics physics = step == 0 ? simulator_.physics() : simulator_.Open();
    EventContext now = ContextFor(state, label, physics);
    command.draw_in_scene(now, own);
  }
  std::ranges::copy(held_commands_, command_(state).begin());
}

// All conditions are read before anything changes, so that one condition can set off several terms.
void Environment::FollowConditions(sim::State state) {
  const View view = ViewOf(state);
  std::ranges::transform(
      task_->commands, is_command_due_.begin(), [&view](const Bound<Command>& bound) {
        const Command& command = bound.term;
        return (command.interval_steps > 0 && view.step % command.interval_steps == 0) ||
               (command.when && command.when(view));
      });
  std::ranges::transform(task_->events, is_event_due_.begin(), [&view](const Bound<Event>& bound) {
    return bound.term.when && bound.term.when(view);
  });
  if (std::ranges::count(is_event_due_, 1) > 0) {
    sim::MutablePhysics physics = simulator_.Open();
    for (size_t i = 0; i < task_->events.size(); ++i) {
      EventContext now = ContextFor(state, task_->events[i].label, physics);
      if (is_event_due_[i]) task_->events[i].term.apply(now);
    }
    simulator_.Commit();
  }
  DrawCommands(state);
}

void Environment::UpdateVariables(sim::State state) const {
  const View view = ViewOf(state);
  std::span<double> values = variables_(state);
  for (const auto& [name, label, variable] : task_->variables) {
    (view.step == 0 ? variable.start : variable.update)(view, values.first(variable.size));
    values = values.subspan(variable.size);
  }
}

}  // namespace landfall::task
