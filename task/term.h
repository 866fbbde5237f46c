// The kinds of term that a task is made of. A term's definition binds its parameters once and
// returns functions that the step loop calls. Those functions run on any thread and for any
// environment, so they must not allocate, and may keep state only in the memory that they are
// given.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/mirror.h"
#include "common/base/random.h"
#include "policy/controller/controller_spec.h"
#include "sim/engine/world.h"
#include "sim/readings.h"
#include "task/draw.h"
#include "task/parameters.h"
#include "task/randomizer_traits.h"

namespace landfall::task {

class TermContext;
namespace expression {
class Evaluator;
}

// A read-only view of one environment, just after a step or a reset.
struct View {
  const sim::Readings& robot;
  // The values of all command terms. Rewards, measures and terminations get the values that the
  // policy saw when it acted.
  std::span<const double> command;
  // The last two actions, clipped. They are zeros until the episode has had that many.
  std::span<const float> action;
  std::span<const float> previous_action;
  // This episode's draw from each randomizer, or the mean of its draws.
  std::span<const double> draws;
  // The control steps and the time since the episode began.
  int step;
  double time_s;
  // The action before `previous_action`.
  std::span<const float> older_action;
  // The base's position at the start of the episode, in the world frame.
  const sim::Vector3& start_position;
  // Evaluates expressions. `remembered` holds the values of their previous() and initial().
  expression::Evaluator* evaluator = nullptr;
  std::span<const double> remembered;
  // Renders cameras' images, with the episode's randomized appearance in `looks`.
  sim::Renderer* renderer = nullptr;
  sim::Looks looks;
  // The values of all variables.
  std::span<const double> variables;
  // With a motion clip: the control steps since the clip's beginning.
  int motion_step = 0;
  // Only rewards get these two: the index of the termination that ends the episode in this step, or
  // -1, and whether the episode ends in this step as a success.
  int termination = -1;
  bool has_succeeded = false;
};

// Whether something is to happen after the step that `View` shows.
using Condition = std::function<bool(const View&)>;

// What a command may use while an episode runs.
struct CommandContext {
  // The steps since the episode began.
  int step;
  Random random;
  // The episode's values of the parameters that stages change, for Staged::In.
  std::span<const Range> settings;

  double Uniform(const Staged& staged) {
    const Range range = staged.In(settings);
    return random.Uniform(range.low, range.high);
  }
};

// What an event, or a command that is drawn in the scene, may use.
struct EventContext : CommandContext {
  sim::MutablePhysics& physics;
  // MuJoCo's qpos before any event: the default pose, a stored state or a pose of the motion clip.
  std::span<const double> start_qpos;
};

// A command term sets either `draw_in_scene` or `draw`. One of them is called at the start of an
// episode, and whenever the command is drawn again.
struct Command {
  int size = 0;
  // Describes the values, in order and with units. This text is stored in policy files.
  std::string meaning;
  // It must leave the physics as it found it.
  std::function<void(EventContext&, std::span<double> values)> draw_in_scene;
  std::function<void(CommandContext&, std::span<double> values)> draw;
  // Empty if the command has no mirror image.
  Mirror mirror;
  // CompileTask sets these two. The command is drawn again after every `interval_steps` control
  // steps, if that is above 0, and after each step in which `when` holds, if that is set.
  int interval_steps = 0;
  Condition when;
};

// Changes the pose in which an episode starts, or with `when` the pose after each step in which
// that holds.
struct Event {
  std::function<void(EventContext&)> apply;
  // CompileTask sets it.
  Condition when;
};

// A part of the task's own state. Each function writes `size` values.
struct Variable {
  size_t size = 0;
  std::function<void(const View&, std::span<double>)> start;
  std::function<void(const View&, std::span<double>)> update;
};

// A raw input of the controller, and how the simulator supplies it.
struct Signal {
  policy::InputSpec spec;
  std::function<void(const View&, std::span<float>)> read;
  // Set for a signal that is costly to compute, such as an image. `read` then gives only
  // `sample_size` values, the channel delays those, and `render` turns each sample that arrives
  // into the signal's values.
  std::function<void(const View&, std::span<const float> sample, std::span<float>)> render;
  size_t sample_size = 0;
  // Empty unless the experiment declares the signal's `mirror`.
  Mirror mirror;

  [[nodiscard]] size_t read_size() const { return render ? sample_size : spec.size; }
};

// A feature of the controller, with the signals that it reads. A signal that it does not need is
// left empty.
struct Observation {
  policy::FeatureSpec feature;
  Signal signal;
  Signal other;
  // The mirror image of one frame of the feature. Without it, the feature cannot feed a symmetric
  // network.
  Mirror mirror;
};

// Adds noise to a signal on its way to the actor. The term's type is the name of that signal.
struct Sensor {
  // Called for each message that arrives; one always arrives at step 0. `memory` starts as zeros.
  std::function<void(const View&, Random&, std::span<double> memory, std::span<float> values)>
      apply_noise;
  size_t memory_size = 0;
};

// Returns a reward before the term's weight is applied: per second, or for a one-off term in all.
using Reward = std::function<double(const View&)>;

using Termination = std::function<bool(const View&)>;

// Accumulates one channel of a measure. The episode's value is sum / count.
struct Tally {
  double sum = 0;
  double count = 0;

  void Add(double value) {
    sum += value;
    count += 1;
  }
  // Keeps the maximum in place of a mean. The values must not be negative.
  void Raise(double value) { *this = {std::max(sum, value), 1}; }
};

// Statistics of an episode, with one Tally for each channel.
struct Measure {
  // The channels' names. A measure that is a single number has one empty name.
  std::vector<std::string> channels;
  std::function<void(const View&, std::span<Tally>)> observe;
};

// The start of one control step, for a randomizer that acts throughout the episode.
struct DisturbanceContext {
  double draw;
  // The index of the control step, from 0.
  int step;
  // `episode_random` gives the same numbers at every step of the episode, and `random` new ones.
  Random episode_random;
  Random random;
  // The randomizer's own state, which is zeros at the start of an episode.
  std::span<double> memory;
};

// Maps each parameter that selects elements, such as `joints`, to the names that it matched.
using Selections = std::map<std::string, std::vector<std::string>>;

// A randomizer sets either `apply` or `disturb`.
struct Randomizer {
  // Changes the nominal physics at the start of an episode.
  std::function<void(Draw&, sim::MutablePhysics&)> apply;
  // Adds to the external disturbance, before each control step.
  std::function<void(DisturbanceContext&, sim::Disturbance&)> disturb;
  size_t memory_size = 0;
  // Whether system identification can estimate the draw from a log: the effect of `apply` must
  // depend on the draw alone, and must show in the motion.
  bool can_be_fitted = true;
  // CompileTask sets these three from the term's parameters. If `redraw_steps` is above 0, the
  // randomizer draws again after every that many control steps.
  int redraw_steps = 0;
  Spread spread;
  Selections selections;
};

// A term that is ready to be called.
template <typename Term>
struct Bound {
  std::string name;
  // The key of the term's random stream, so that adding another term does not change its draws.
  uint64_t label = 0;
  Term term;
};

// Traits are what a type of term declares about itself, so that no code has to parse its name.
struct NoTraits {};
struct SignalTraits {
  bool is_camera = false;
  bool is_gel = false;
};
struct RewardTraits {
  // The reward is not multiplied by the control period, and `reward_floor` does not clip it.
  bool is_one_off = false;
  // The reward is added after `reward_floor` has clipped the others. Under the floor, one hard
  // impact would cost less than several soft ones.
  bool escapes_floor = false;
};
enum class CommandKind : uint8_t {
  // A command of this kind has the parameters vx_m_s, vy_m_s and yaw_rate_rad_s.
  kVelocity,
  kPoint,
  // A command of this kind has the parameters offset_rad and min_height_m.
  kToolPose,
  kOrientation,
  // A command of this kind has the parameter angle_rad.
  kHeading,
};

template <typename Term>
NoTraits TraitsFor(const Term*);
RandomizerTraits TraitsFor(const Randomizer*);
CommandKind TraitsFor(const Command*);
SignalTraits TraitsFor(const Signal*);
RewardTraits TraitsFor(const Reward*);

template <typename Term>
struct Definition {
  std::string type;
  std::string doc;
  std::vector<Parameter> parameters;
  std::function<Term(TermContext&)> bind;
  decltype(TraitsFor(static_cast<const Term*>(nullptr))) traits;
};

template <typename Term>
using Catalog = std::vector<Definition<Term>>;

// The catalog of each kind of term is defined in the file of that name under terms/.
Catalog<Command> CommandTerms();
Catalog<Event> EventTerms();
// There is one type of variable.
Definition<Variable> VariableTerm();
// `named` holds the experiment's `signals`. Each adds a type of observation and a type of sensor.
Catalog<Observation> ObservationTerms(std::span<const Signal> named = {});
Catalog<Sensor> SensorTerms(std::span<const Signal> named = {});
// The first definition is the type of a signal that has no `type` key.
Catalog<Signal> SignalTerms();
Catalog<Reward> RewardTerms();
Catalog<Termination> TerminationTerms();
Catalog<Measure> MeasureTerms();
// The measure terms, each with the further parameters `below` and `above`.
Catalog<Measure> SuccessTerms();
Catalog<Randomizer> RandomizerTerms();
// The definition of a randomizer term that has been validated.
const Definition<Randomizer>& RandomizerOf(const proto::Entry& term);
// The limits that the randomizer's `range` must stay within.
sim::Limits LimitsOf(const proto::Entry& randomizer);
inline const RandomizerTraits& TraitsOf(const proto::Entry& randomizer) {
  return RandomizerOf(randomizer).traits;
}
// The kind of a command term that has been validated.
CommandKind KindOf(const proto::Entry& command);

// Puts `parameter` first in every definition.
template <typename Term>
Catalog<Term> WithCommonParameter(const Parameter& parameter, Catalog<Term> catalog) {
  for (Definition<Term>& definition : catalog) {
    definition.parameters.insert(definition.parameters.begin(), parameter);
  }
  return catalog;
}

}  // namespace landfall::task
