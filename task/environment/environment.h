#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/random.h"
#include "common/base/step_outcome.h"
#include "policy/controller/controller.h"
#include "proto/unit.pb.h"
#include "sim/model/state.h"
#include "sim/sensing/contact_audit.h"
#include "sim/simulator.h"
#include "task/compile/task.h"
#include "task/environment/sensing.h"
#include "task/expression/evaluator.h"

namespace landfall::task {

struct EpisodeStart {
  // The random stream from which all of the episode's draws are derived.
  Random random;
  int64_t index = 0;
  int64_t start_step = 0;
  // The episode times out after this many control steps.
  int step_limit = 0;
  // Whether the episode's record gets a ContactAudit, which takes a few percent more time.
  bool audited = false;
  // If set, the randomizers draw from this stream in place of `random`.
  std::optional<Random> physics;
};

// Which value made a step diverge, by being not finite or far too large.
enum class Fault : uint8_t { kNone, kAction, kPhysics, kReward, kObservation };

struct StepResult {
  float reward = 0;
  StepOutcome outcome = StepOutcome::kContinued;
  Fault fault = Fault::kNone;
  // The index of the reward at fault, or of the input at fault among the actor's and then the
  // critic's. It is past the end if no single one is to blame.
  int fault_index = 0;
};

// Names the cause of a step that diverged: "action", "physics", or a term such as "rewards.lean".
std::string CauseOf(const Task& task, const StepResult& result);

// The label of the slots that release 0.1 had only if a randomizer drew again in mid-episode.
inline constexpr std::string_view kDrawsLabel = "draws";

// Runs a task's episodes. It holds no environment's state: each call works on the State that it is
// given, which has state_bytes() bytes. Reset and Step allocate nothing. Use one per thread.
class Environment {
 public:
  explicit Environment(std::shared_ptr<const Task> task,
                       sim::EngineKind engine = sim::EngineKind::kMujoco, int lanes = 1);
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  [[nodiscard]] const Task& task() const { return *task_; }
  [[nodiscard]] const sim::StateLayout& layout() const { return layout_; }
  [[nodiscard]] uint64_t state_layout() const { return layout_.hash(); }
  [[nodiscard]] size_t state_bytes() const { return layout_.bytes(); }
  [[nodiscard]] size_t packed_state_bytes() const { return layout_.packed_bytes(); }
  sim::Simulator& simulator() { return simulator_; }

  // How many environments can take a step together.
  [[nodiscard]] int lanes() const { return simulator_.lanes(); }

  void Reset(sim::State state, const EpisodeStart& start, const proto::Conditions& conditions,
             int lane = 0);

  // Restores a state that layout().Pack wrote, and draws its episode's parameters again.
  void Unpack(std::span<const std::byte> packed, sim::State state, int lane);

  // Returns the controller's targets for the network's raw action. They stay valid until the next
  // Act in the same lane.
  std::span<const float> Act(sim::State state, std::span<const float> action, int lane = 0);

  // To step a batch, Begin each environment in its own lane, Advance once, and Finish each lane. If
  // Act was not called first, as when `targets` come from another controller, terms see an action
  // of zeros. After any outcome but kContinued, the state keeps the finished episode until it is
  // Reset. After kDiverged, its observation is meaningless.
  void Begin(sim::State state, std::span<const float> targets, int lane,
             sim::TargetSource source = sim::TargetSource::kController);
  void Advance();
  StepResult Finish(int lane);

  // Drive calls Begin, Advance and Finish for a single environment. Step calls Act first.
  StepResult Drive(sim::State state, std::span<const float> targets,
                   sim::TargetSource source = sim::TargetSource::kController);
  StepResult Step(sim::State state, std::span<const float> action) {
    return Drive(state, Act(state, action));
  }

  // For the environment that was last reset or finished: the actor's raw inputs, with their delays
  // and noise, and the targets that Act gave for the step.
  [[nodiscard]] std::span<const float> inputs() const { return inputs_; }
  [[nodiscard]] std::span<const float> targets() const {
    return lanes_[simulator_.current_lane()].targets;
  }
  [[nodiscard]] std::span<const double> Commands(sim::State state) const { return command_(state); }
  // The episode's draw from each randomizer, or the mean of its draws.
  [[nodiscard]] std::span<const double> Draws(sim::State state) const { return draws_(state); }

  // The observation for the next action: the actor's values, followed by the critic's.
  [[nodiscard]] std::span<const float> Observation(sim::State state) const {
    return observation_(state);
  }

  // The hidden state of a recurrent network, which the caller updates. It is zeros at the start of
  // an episode.
  [[nodiscard]] std::span<float> NetworkMemory(sim::State state) const {
    return network_memory_(state);
  }

  [[nodiscard]] int64_t EpisodeIndex(sim::State state) const { return episode_(state)[0].index; }

  // The weighted value of each reward term in the step that was last finished.
  [[nodiscard]] std::span<const double> step_rewards() const { return step_rewards_; }

  // From the next observation on, `values` replace the commands that the task draws. An empty span
  // ends that, and the commands then stay as they are until the task draws them again.
  void HoldCommands(std::span<const double> values) {
    held_commands_.assign(values.begin(), values.end());
  }

  // Fills in the record of the finished episode, except for its `env`.
  void Record(sim::State state, proto::EpisodeRecord& record) const;

 private:
  struct Episode {
    Random random;
    int64_t index;
    int64_t start_step;
    double total_reward;
    sim::Vector3 start_position;
    sim::ContactHistory contacts;
    double pinned_value;
    // The index in Conditions::bounds of the bound that automatic domain randomization tests in
    // this episode, or -1. Its randomizer is fixed at `pinned_value`.
    int32_t pinned_bound;
    int32_t audited;
    int32_t step;
    int32_t step_limit;
    int32_t stage;
    // The index of the termination that ended the episode. If the first observation was not finite,
    // it holds the index of the input at fault until the first step reports it.
    int16_t termination;
    int16_t ending;
  };

  // What is kept of an environment between Act, Begin and Finish.
  struct Lane {
    sim::State state;
    std::vector<float> older_action;
    std::vector<float> targets;
    // Set if the step failed before the physics ran.
    std::optional<StepResult> failure;
  };

  // The bound is far beyond anything physical, and small enough for its square to fit a float. NaN
  // is not bounded.
  static bool IsBounded(double value) { return std::abs(value) < 1e15; }

  [[nodiscard]] View ViewOf(sim::State state) const;
  [[nodiscard]] Random RandomFor(sim::State state, uint64_t label) const;
  // Copies the stages and the staged settings into the state, and decides whether this episode pins
  // a randomizer to a bound of its range.
  void ApplyConditions(sim::State state, const proto::Conditions& conditions) const;
  // Draws and applies one randomizer, `steps` control steps into the episode.
  void Randomize(sim::State state, int steps, size_t index, Random random, Range range,
                 sim::MutablePhysics& physics) const;
  // Applies every randomizer as it is `steps` control steps into the episode.
  void Redraw(sim::State state, int steps, int lane);
  void RedrawIfDue(sim::State state, int lane);
  // Draws the episode's place in the motion clip, or its stored state.
  void ChooseStart(sim::State state, const proto::Conditions& conditions) const;
  [[nodiscard]] std::span<const double> StartingPose(sim::State state) const;
  [[nodiscard]] EventContext ContextFor(sim::State state, uint64_t label,
                                        sim::MutablePhysics& physics) const;
  // Puts the scene in its starting state, and runs the events that have no condition.
  void Arrange(sim::State state, sim::MutablePhysics& physics) const;
  // Draws all commands at the start of an episode, and later those that are due.
  void DrawCommands(sim::State state);
  // After a step: runs the events and draws the commands that are due.
  void FollowConditions(sim::State state);
  void UpdateVariables(sim::State state) const;
  // Computes the observation, and returns whether all of its values are finite and bounded.
  bool Observe(sim::State state);
  // The index of the input at fault. Call it just after Observe has returned false.
  [[nodiscard]] int FirstUnboundedInput() const;
  void Disturb(sim::State state, sim::Disturbance& disturbance) const;
  double ComputeReward(sim::State state, StepOutcome outcome);
  void UpdateMeasures(sim::State state) const;
  [[nodiscard]] StepOutcome CheckTermination(sim::State state) const;
  // For an episode that has timed out or been terminated.
  [[nodiscard]] bool IsSuccess(sim::State state, bool has_timed_out) const;

  std::shared_ptr<const Task> task_;
  policy::Controller controller_;
  policy::Controller critic_observer_;

  sim::StateLayout layout_;
  sim::SimulationSlots simulation_slots_;
  sim::Slot<Episode> episode_;
  sim::Slot<double> draws_;
  // The values of the staged parameters: the conditions' ranges after those of the randomizers.
  sim::Slot<Range> settings_;
  sim::Slot<int32_t> track_stages_;
  sim::Slot<double> command_;
  sim::Slot<double> term_rewards_;
  sim::Slot<Tally> tallies_;
  sim::Slot<double> disturbance_memory_;
  sim::Slot<double> variables_;
  // The row of the motion clip or of the stored states in which the episode began, or -1 for the
  // default pose. It is empty if the task has neither.
  sim::Slot<int32_t> start_row_;
  sim::Slot<double> remembered_;
  // The last two actions, newest first.
  sim::Slot<float> action_;
  sim::Slot<float> previous_action_;
  sim::Slot<float> controller_memory_;
  sim::Slot<float> critic_memory_;
  sim::Slot<float> network_memory_;
  sim::Slot<float> observation_;
  // The randomizers' random stream and ranges, from which the episode's parameters follow.
  sim::Slot<Random> physics_random_;
  sim::Slot<Range> ranges_;
  Sensing actor_sensing_;
  Sensing critic_sensing_;

  sim::Simulator simulator_;
  // Mutable because evaluating an expression writes only scratch space.
  mutable expression::Evaluator evaluator_;
  std::vector<float> arm_;
  std::vector<Lane> lanes_;
  std::vector<float> inputs_;
  std::vector<float> critic_inputs_;
  std::vector<float> true_inputs_;
  std::vector<double> step_rewards_;
  std::vector<double> held_commands_;
  // For each command and each event, whether it is due after the current step.
  std::vector<uint8_t> is_command_due_;
  std::vector<uint8_t> is_event_due_;
};

}  // namespace landfall::task
