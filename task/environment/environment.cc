#include "task/environment/environment.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace landfall::task {
namespace {

using proto::EpisodeRecord;

// The bound is far beyond anything physical, and small enough for its square to fit a float. NaN is
// not bounded.
bool IsBounded(double value) { return std::abs(value) < 1e15; }

StepResult Diverged(Fault fault, int64_t fault_index = 0) {
  return {0, StepOutcome::kDiverged, fault, static_cast<int>(fault_index)};
}

size_t DisturbanceMemory(const Task& task) {
  size_t size = 0;
  for (const Bound<Randomizer>& randomizer : task.randomizers) size += randomizer.term.memory_size;
  return size;
}

}  // namespace

std::string CauseOf(const Task& task, const StepResult& result) {
  if (result.fault == Fault::kAction) return "action";
  if (result.fault == Fault::kPhysics) return "physics";
  size_t index = result.fault_index;
  if (result.fault == Fault::kReward)
    return index < task.rewards.size() ? "rewards." + task.rewards[index].name : "rewards";
  for (const auto& [name, group] : {std::pair("actor", &task.actor), {"critic", &task.critic}}) {
    if (index < group->spec.inputs.size()) {
      return absl::StrCat("observations.", name, ".",
                          absl::StripPrefix(group->spec.inputs[index].name, "observations."));
    }
    index -= group->spec.inputs.size();
  }
  return "observations";
}

Environment::Environment(std::shared_ptr<const Task> task, sim::EngineKind engine, int lanes)
    : task_(std::move(task)),
      controller_(task_->actor.spec),
      critic_observer_(policy::Controller::Observer(task_->critic.spec)),
      simulation_slots_(task_->world, layout_),
      episode_(layout_.Add<Episode>()),
      draws_(layout_.Add<double>(task_->randomizers.size())),
      settings_(
          layout_.Add<Range>(task_->curriculum_spec.ranges_size() - task_->randomizers.size())),
      track_stages_(layout_.Add<int32_t>(task_->curriculum_spec.tracks_size() - 1)),
      command_(layout_.Add<double>(task_->command_size())),
      term_rewards_(layout_.Add<double>(task_->rewards.size())),
      tallies_(layout_.Add<Tally>(task_->MeasureChannels().size())),
      disturbance_memory_(layout_.Add<double>(DisturbanceMemory(*task_))),
      remembered_(layout_.Add<double>(task_->programs.memory_size)),
      action_(layout_.Add<float>(task_->action_size())),
      previous_action_(layout_.Add<float>(task_->action_size())),
      controller_memory_(layout_.Add<float>(controller_.memory_size())),
      critic_memory_(layout_.Add<float>(critic_observer_.memory_size())),
      network_memory_(layout_.Add<float>(task_->recurrent_width())),
      observation_(layout_.Add<float>(task_->observation_size())),
      physics_random_(layout_.Add<Random>(1, kDrawsLabel)),
      ranges_(layout_.Add<Range>(task_->randomizers.size(), kDrawsLabel)),
      actor_sensing_(task_->actor, task_->world, simulation_slots_, layout_),
      critic_sensing_(task_->critic, task_->world, simulation_slots_, layout_),
      simulator_(task_->world, simulation_slots_, engine, lanes),
      evaluator_(task_->programs),
      arm_(policy::ArmSize(task_->actor.spec)),
      lanes_(lanes, {.older_action = std::vector<float>(task_->action_size()),
                     .targets = std::vector<float>(controller_.target_size())}),
      inputs_(controller_.input_size()),
      critic_inputs_(critic_observer_.input_size()),
      true_inputs_(std::max<size_t>(
          {inputs_.size(), critic_inputs_.size(), static_cast<size_t>(task_->world.model->nq)})),
      step_rewards_(task_->rewards.size()) {
  layout_.Narrow(term_rewards_);
  layout_.Narrow(tallies_);
}

void Environment::Reset(sim::State state, const EpisodeStart& start,
                        const proto::Conditions& conditions, int lane) {
  std::ranges::fill(state, std::byte{0});
  Episode& episode = episode_(state)[0];
  episode = {.random = start.random,
             .index = start.index,
             .start_step = start.start_step,
             .audited = start.audited ? 1 : 0,
             .step_limit = start.step_limit};
  ApplyConditions(state, conditions);
  const int pinned =
      episode.pinned_bound < 0 ? -1 : conditions.bounds(episode.pinned_bound).setting();
  const auto randomize = [&](sim::MutablePhysics& physics) {
    for (int i = 0; i < std::ssize(task_->randomizers); ++i) {
      const Range range = i == pinned
                              ? Range{episode.pinned_value, episode.pinned_value}
                              : Range{conditions.ranges(i).low(), conditions.ranges(i).high()};
      ranges_(state)[i] = range;
      Randomize(state, 0, i, start.physics.value_or(start.random), range, physics);
    }
  };
  std::ranges::fill(physics_random_(state), start.physics.value_or(start.random));
  const auto arrange = [&](sim::MutablePhysics& physics) {
    for (const Bound<Event>& event : task_->events) {
      EventContext start_of_episode{{0, RandomFor(state, event.label), settings_(state)}, physics};
      event.term(start_of_episode);
    }
  };
  simulator_.Reset(lane, state, randomize, arrange);
  episode.start_position = simulator_.readings().base_position;
  std::ranges::fill(lanes_[lane].older_action, 0);
  UpdateCommands(state);
  evaluator_.Remember(ViewOf(state), remembered_(state));
  actor_sensing_.Record(ViewOf(state), state);
  if (Observe(state)) return;
  // The first observation is not finite. Only a step can end an episode, so mark it as diverged for
  // the next step, and hide the values from the network until then.
  episode.ending = EpisodeRecord::DIVERGED;
  episode.termination = static_cast<int16_t>(FirstUnboundedInput());
  std::ranges::fill(observation_(state), 0);
}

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

std::span<const float> Environment::Act(sim::State state, std::span<const float> action, int lane) {
  std::vector<float>& targets = lanes_[lane].targets;
  std::ranges::copy(previous_action_(state), lanes_[lane].older_action.begin());
  std::ranges::copy(action_(state), previous_action_(state).begin());
  std::ranges::copy(action, action_(state).begin());
  if (std::ranges::all_of(action, IsBounded)) {
    controller_.Act(action_(state), controller_memory_(state), targets);
  } else {
    std::ranges::fill(targets, std::numeric_limits<float>::quiet_NaN());
  }
  critic_observer_.Act(action_(state), critic_memory_(state));
  return targets;
}

StepResult Environment::Drive(sim::State state, std::span<const float> targets) {
  Begin(state, targets, 0);
  Advance();
  return Finish(0);
}

void Environment::Begin(sim::State state, std::span<const float> targets, int lane) {
  Episode& episode = episode_(state)[0];
  std::optional<StepResult>& failure = lanes_[lane].failure = std::nullopt;
  lanes_[lane].state = state;
  RedrawIfDue(state, lane);
  ++episode.step;
  if (std::exchange(episode.ending, EpisodeRecord::DIVERGED) == EpisodeRecord::DIVERGED) {
    failure = Diverged(Fault::kObservation, episode.termination);
  } else if (!std::ranges::all_of(targets, IsBounded)) {
    failure = Diverged(Fault::kAction);
  } else {
    constexpr uint64_t kActionLabel = Random::Label(sim::kChannelNames[0]);
    sim::Disturbance& disturbance = simulator_.Begin(
        lane, state, targets, RandomFor(state, kActionLabel), episode.audited != 0);
    if (task_->world.is_disturbed) Disturb(state, disturbance);
  }
}

void Environment::Advance() {
  simulator_.Advance([this](sim::State state) { actor_sensing_.Record(ViewOf(state), state); });
}

StepResult Environment::Finish(int lane) {
  const auto& [state, older_action, targets, failure] = lanes_[lane];
  if (failure) return *failure;
  if (!simulator_.Finish(lane)) return Diverged(Fault::kPhysics);
  Episode& episode = episode_(state)[0];
  if (episode.audited != 0)
    episode.contacts.Add(simulator_.readings().contact_peaks, task_->world.period_s());

  const double reward = ComputeReward(state);
  if (!IsBounded(reward))
    return Diverged(Fault::kReward,
                    std::ranges::find_if_not(step_rewards_, IsBounded) - step_rewards_.begin());
  UpdateMeasures(state);
  const StepOutcome outcome = CheckTermination(state);
  // The final observation keeps the command that led to it.
  if (outcome == StepOutcome::kContinued) UpdateCommands(state);
  if (!Observe(state)) return Diverged(Fault::kObservation, FirstUnboundedInput());
  evaluator_.Remember(ViewOf(state), remembered_(state));
  episode.ending =
      outcome == StepOutcome::kTerminated ? EpisodeRecord::TERMINATED : EpisodeRecord::TIMED_OUT;
  return {static_cast<float>(reward), outcome};
}

void Environment::Record(sim::State state, proto::EpisodeRecord& record) const {
  const Episode& episode = episode_(state)[0];
  record.set_index(episode.index);
  record.set_start_step(episode.start_step);
  record.set_steps(episode.step);
  record.set_stage(episode.stage);
  record.mutable_track_stages()->Assign(track_stages_(state).begin(), track_stages_(state).end());
  if (episode.pinned_bound >= 0) record.set_pinned_bound(episode.pinned_bound);
  record.set_pinned_value(episode.pinned_value);
  if (episode.audited != 0) {
    const proto::Robot& robot = task_->experiment().robot();
    const double reference_n = robot.has_rated_payload_kg() ? 9.81 * robot.rated_payload_kg()
                                                            : task_->world.robot.weight_n;
    record.mutable_audit()->set_penetration_mm(1000 * episode.contacts.sustained_depth_m);
    record.mutable_audit()->set_force_multiple(episode.contacts.peak_force_n / reference_n);
  }
  record.set_ending(static_cast<EpisodeRecord::Ending>(episode.ending));
  record.set_termination(episode.termination);
  record.set_success(episode.ending == EpisodeRecord::TIMED_OUT && MeetsSuccessLimits(state));
  record.set_total_reward(episode.total_reward);
  record.mutable_term_rewards()->Assign(term_rewards_(state).begin(), term_rewards_(state).end());
  record.mutable_draws()->Assign(draws_(state).begin(), draws_(state).end());
  for (const Tally& tally : tallies_(state)) {
    proto::Tally& measure = *record.add_measures();
    measure.set_sum(tally.sum);
    measure.set_count(tally.count);
  }
}

View Environment::ViewOf(sim::State state) const {
  const int step = episode_(state)[0].step;
  return {.robot = simulator_.readings(),
          .command = command_(state),
          .action = action_(state),
          .previous_action = previous_action_(state),
          .draws = draws_(state),
          .step = step,
          .time_s = step * task_->world.period_s(),
          .older_action = lanes_[simulator_.current_lane()].older_action,
          .start_position = episode_(state)[0].start_position,
          .evaluator = &evaluator_,
          .remembered = remembered_(state),
          .renderer = simulator_.renderer(),
          .looks = simulation_slots_.LooksOf(state)};
}

Random Environment::RandomFor(sim::State state, uint64_t label) const {
  const Episode& episode = episode_(state)[0];
  return episode.random.Fork(label).Fork(episode.step);
}

void Environment::UpdateCommands(sim::State state) {
  std::span<double> values = command_(state);
  for (const auto& [name, label, command] : task_->commands) {
    CommandContext now{episode_(state)[0].step, RandomFor(state, label), settings_(state)};
    if (command.update) {
      command.update(now, values.first(command.size));
    } else if (now.step == 0) {
      sim::MutablePhysics physics = simulator_.physics();
      EventContext start{now, physics};
      command.start(start, values.first(command.size));
    }
    values = values.subspan(command.size);
  }
}

bool Environment::Observe(sim::State state) {
  const std::span<float> observation = observation_(state);
  const View view = ViewOf(state);
  const Random random = episode_(state)[0].random;
  actor_sensing_.Read(view, random, state, inputs_, true_inputs_);
  controller_.Observe(inputs_, controller_memory_(state), observation, arm_);
  critic_sensing_.Read(view, random, state, critic_inputs_, true_inputs_);
  critic_observer_.Observe(critic_inputs_, critic_memory_(state),
                           observation.subspan(task_->actor.size), arm_);
  return std::ranges::all_of(observation, IsBounded);
}

int Environment::FirstUnboundedInput() const {
  int index = 0;
  for (auto [group, values] :
       {std::pair(&task_->actor, inputs()), {&task_->critic, critic_inputs_}}) {
    for (const policy::InputSpec& input : group->spec.inputs) {
      if (!std::ranges::all_of(values.first(input.size), IsBounded)) return index;
      values = values.subspan(input.size);
      ++index;
    }
  }
  return index;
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

double Environment::ComputeReward(sim::State state) {
  const View view = ViewOf(state);
  const double period_s = task_->world.period_s();
  double reward = 0;
  for (size_t i = 0; i < step_rewards_.size(); ++i) {
    const WeightedReward& term = task_->rewards[i].term;
    step_rewards_[i] = term.weight.In(settings_(state)).low * term.value(view) * period_s;
    reward += step_rewards_[i];
  }
  // The episode's sums stay finite, since they are reported even if it diverges.
  if (!IsBounded(reward)) return reward;
  for (size_t i = 0; i < step_rewards_.size(); ++i) term_rewards_(state)[i] += step_rewards_[i];
  const proto::Experiment& experiment = task_->experiment();
  if (experiment.has_reward_floor())
    reward = std::max(reward, experiment.reward_floor() * period_s);
  episode_(state)[0].total_reward += reward;
  return reward;
}

void Environment::UpdateMeasures(sim::State state) const {
  const View view = ViewOf(state);
  std::span<Tally> tallies = tallies_(state);
  for (const Bound<LimitedMeasure>& bound : task_->measures) {
    const Measure& measure = bound.term.measure;
    measure.observe(view, tallies.first(measure.channels.size()));
    tallies = tallies.subspan(measure.channels.size());
  }
}

StepOutcome Environment::CheckTermination(sim::State state) const {
  Episode& episode = episode_(state)[0];
  const View view = ViewOf(state);
  for (size_t i = 0; i < task_->terminations.size(); ++i) {
    if (!task_->terminations[i].term(view)) continue;
    episode.termination = static_cast<int16_t>(i);
    return StepOutcome::kTerminated;
  }
  return episode.step >= episode.step_limit ? StepOutcome::kTimedOut : StepOutcome::kContinued;
}

bool Environment::MeetsSuccessLimits(sim::State state) const {
  const Tally* tally = tallies_(state).data();
  for (const Bound<LimitedMeasure>& bound : task_->measures) {
    for (size_t i = 0; i < bound.term.measure.channels.size(); ++i, ++tally) {
      if (!bound.term.Keeps(*tally)) return false;
    }
  }
  return true;
}

}  // namespace landfall::task
