#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/random.h"
#include "common/base/step_outcome.h"
#include "policy/controller/controller.h"
#include "proto/unit.pb.h"
#include "sim/sensing/contact_audit.h"
#include "sim/simulator.h"
#include "sim/state.h"
#include "task/compile/task.h"
#include "task/environment/sensing.h"
#include "task/expression/evaluator.h"

namespace landfall::task {

struct EpisodeStart {
  // Everything that the episode draws follows from this.
  Random random;
  int64_t index = 0;
  int64_t start_step = 0;
  // It times out after this many steps.
  int step_limit = 0;
  // Whether its record gets a ContactAudit, which takes a few percent more time.
  bool audited = false;
  // If set, the randomizers' draws follow from this instead.
  std::optional<Random> physics;
};

// What was not finite, or far too large.
enum class Fault : uint8_t { kNone, kAction, kPhysics, kReward, kObservation };

struct StepResult {
  float reward = 0;
  StepOutcome outcome = StepOutcome::kContinued;
  // Why it diverged.
  Fault fault = Fault::kNone;
  // Which reward, or which of the actor's and then the critic's inputs. Beyond them for none.
  int fault_index = 0;
};

// Of a step that diverged: "action", "physics", or the term, as in "rewards.lean".
std::string CauseOf(const Task& task, const StepResult& result);

// Runs a task's episodes. It holds no environment of its own: each call works on the State that it
// is given, of state_bytes(). Reset and Step allocate nothing. Use one per thread.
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
  sim::Simulator& simulator() { return simulator_; }

  // How many environments can take a step together.
  [[nodiscard]] int lanes() const { return simulator_.lanes(); }

  void Reset(sim::State state, const EpisodeStart& start, const proto::Conditions& conditions,
             int lane = 0);

  // Gives the controller's targets for the network's raw action. They last until the lane's next.
  std::span<const float> Act(sim::State state, std::span<const float> action, int lane = 0);

  // A step of a batch: Begin each environment in a lane of its own, Advance them all, and Finish
  // each. Without an Act before, as with another controller's `targets`, terms see an action of
  // zeros. After any outcome but kContinued, the state keeps the finished episode until it is
  // Reset; after kDiverged its observation means nothing.
  void Begin(sim::State state, std::span<const float> targets, int lane);
  void Advance();
  StepResult Finish(int lane);

  // Those three for one environment alone, and the same after an Act.
  StepResult Drive(sim::State state, std::span<const float> targets);
  StepResult Step(sim::State state, std::span<const float> action) {
    return Drive(state, Act(state, action));
  }

  // Of the environment that was last reset or finished: the actor's raw inputs, as late and as
  // noisy as a robot's, and the targets that Act gave for the step.
  [[nodiscard]] std::span<const float> inputs() const { return inputs_; }
  [[nodiscard]] std::span<const float> targets() const {
    return lanes_[simulator_.current_lane()].targets;
  }
  [[nodiscard]] std::span<const double> Commands(sim::State state) const { return command_(state); }

  // The actor's values and then the critic's, for the next action.
  [[nodiscard]] std::span<const float> Observation(sim::State state) const {
    return observation_(state);
  }

  // A recurrent network's, which its caller moves on. An episode starts with zeros.
  [[nodiscard]] std::span<float> NetworkMemory(sim::State state) const {
    return network_memory_(state);
  }

  [[nodiscard]] int64_t EpisodeIndex(sim::State state) const { return episode_(state)[0].index; }

  // Describes the finished episode, all but its `env`.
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
    // Or -1.
    int32_t pinned_bound;
    int32_t audited;
    int32_t step;
    int32_t step_limit;
    int32_t stage;
    // Also the culprit, while a first observation that was not finite waits for its step.
    int16_t termination;
    int16_t ending;
  };

  // What is kept of an environment between Act, Begin and Finish.
  struct Lane {
    sim::State state;
    std::vector<float> older_action;
    std::vector<float> targets;
    // It is set if the step failed before the physics.
    std::optional<StepResult> failure;
  };

  [[nodiscard]] View ViewOf(sim::State state) const;
  [[nodiscard]] Random RandomFor(sim::State state, uint64_t label) const;
  // Notes what the episode keeps of the conditions, and whether it pins a range.
  void ApplyConditions(sim::State state, const proto::Conditions& conditions) const;
  // `steps` have been taken.
  void Randomize(sim::State state, int steps, size_t index, Random random, Range range,
                 sim::MutablePhysics& physics) const;
  void RedrawIfDue(sim::State state, int lane);
  void UpdateCommands(sim::State state);
  // Returns whether every value is finite.
  bool Observe(sim::State state);
  // Just after it did not.
  [[nodiscard]] int FirstUnboundedInput() const;
  void Disturb(sim::State state, sim::Disturbance& disturbance) const;
  double ComputeReward(sim::State state);
  void UpdateMeasures(sim::State state) const;
  [[nodiscard]] StepOutcome CheckTermination(sim::State state) const;
  [[nodiscard]] bool MeetsSuccessLimits(sim::State state) const;

  std::shared_ptr<const Task> task_;
  policy::Controller controller_;
  policy::Controller critic_observer_;

  sim::StateLayout layout_;
  sim::SimulationSlots simulation_slots_;
  sim::Slot<Episode> episode_;
  sim::Slot<double> draws_;
  // The conditions' ranges that follow the randomizers'.
  sim::Slot<Range> settings_;
  sim::Slot<int32_t> track_stages_;
  sim::Slot<double> command_;
  sim::Slot<double> term_rewards_;
  sim::Slot<Tally> tallies_;
  sim::Slot<double> disturbance_memory_;
  sim::Slot<double> remembered_;
  // The last two actions, newest first.
  sim::Slot<float> action_;
  sim::Slot<float> previous_action_;
  sim::Slot<float> controller_memory_;
  sim::Slot<float> critic_memory_;
  sim::Slot<float> network_memory_;
  sim::Slot<float> observation_;
  // If a randomizer draws again in mid-episode: the randomizers' stream, and their ranges.
  sim::Slot<Random> physics_random_;
  sim::Slot<Range> ranges_;
  Sensing actor_sensing_;
  Sensing critic_sensing_;

  sim::Simulator simulator_;
  // Its numbers are scratch space.
  mutable expression::Evaluator evaluator_;
  std::vector<float> arm_;
  std::vector<Lane> lanes_;
  std::vector<float> inputs_;
  std::vector<float> critic_inputs_;
  std::vector<float> true_inputs_;
  std::vector<double> step_rewards_;
};

}  // namespace landfall::task
