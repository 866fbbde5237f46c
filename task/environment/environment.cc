#include "task/environment/environment.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace landfall::task {
namespace {

using proto::EpisodeRecord;

StepResult Diverged(Fault fault, int64_t fault_index = 0) {
  return {0, StepOutcome::kDiverged, fault, static_cast<int>(fault_index)};
}

size_t LargestSample(const Task& task) {
  size_t size = 0;
  for (const ObservationGroup* group : {&task.actor, &task.critic}) {
    for (const ObservationGroup::Input& input : group->inputs)
      size = std::max(size, input.signal.sample_size);
  }
  return size;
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
      variables_(layout_.Add<double>(task_->variable_size())),
      start_row_(layout_.Add<int32_t>(task_->motion || task_->starts.size() > 0 ? 1 : 0)),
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
      true_inputs_(std::max({inputs_.size(), critic_inputs_.size(), LargestSample(*task_)})),
      step_rewards_(task_->rewards.size()),
      is_command_due_(task_->commands.size()),
      is_event_due_(task_->events.size()) {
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
  ChooseStart(state, conditions);
  simulator_.Reset(lane, state, randomize,
                   [&](sim::MutablePhysics& physics) { Arrange(state, physics); });
  episode.start_position = simulator_.readings().base_position;
  std::ranges::fill(lanes_[lane].older_action, 0);
  DrawCommands(state);
  evaluator_.Remember(ViewOf(state), remembered_(state));
  if (!task_->variables.empty()) {
    // A variable's first value may read initial(), and initial() may read a variable.
    UpdateVariables(state);
    evaluator_.Remember(ViewOf(state), remembered_(state));
  }
  actor_sensing_.Record(ViewOf(state), state);
  if (Observe(state)) return;
  // The first observation is not finite. Only a step can end an episode, so mark it as diverged for
  // the next step, and hide the values from the network until then.
  episode.ending = EpisodeRecord::DIVERGED;
  episode.termination = static_cast<int16_t>(FirstUnboundedInput());
  std::ranges::fill(observation_(state), 0);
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

StepResult Environment::Drive(sim::State state, std::span<const float> targets,
                              sim::TargetSource source) {
  Begin(state, targets, 0, source);
  Advance();
  return Finish(0);
}

void Environment::Begin(sim::State state, std::span<const float> targets, int lane,
                        sim::TargetSource source) {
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
        lane, state, targets, source, RandomFor(state, kActionLabel), episode.audited != 0);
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

  UpdateVariables(state);
  UpdateMeasures(state);
  const StepOutcome outcome = CheckTermination(state);
  const double reward = ComputeReward(state, outcome);
  if (!IsBounded(reward))
    return Diverged(Fault::kReward,
                    std::ranges::find_if_not(step_rewards_, IsBounded) - step_rewards_.begin());
  // The final observation keeps the command that led to it.
  if (outcome == StepOutcome::kContinued) FollowConditions(state);
  if (!Observe(state)) return Diverged(Fault::kObservation, FirstUnboundedInput());
  evaluator_.Remember(ViewOf(state), remembered_(state));
  episode.ending =
      outcome == StepOutcome::kTerminated ? EpisodeRecord::TERMINATED : EpisodeRecord::TIMED_OUT;
  return {static_cast<float>(reward), outcome};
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
          .looks = simulation_slots_.LooksOf(state),
          .variables = variables_(state),
          .motion_step = task_->motion ? start_row_(state)[0] + step : 0};
}

Random Environment::RandomFor(sim::State state, uint64_t label) const {
  const Episode& episode = episode_(state)[0];
  return episode.random.Fork(label).Fork(episode.step);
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

}  // namespace landfall::task
