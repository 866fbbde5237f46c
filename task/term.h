// The kinds of term that a task is made of. A term's definition binds its parameters once and
// returns functions that the step loop calls. Those run on any thread and for any environment, so
// they allocate nothing, and keep nothing between calls but in the memory that they are given.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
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

// One environment just after a step or a reset.
struct View {
  const sim::Readings& robot;
  // All command terms' values. For rewards, measures and terminations, those that the policy saw.
  std::span<const double> command;
  // Clipped. Zeros where the episode has had none.
  std::span<const float> action;
  std::span<const float> previous_action;
  // This episode's draw from each randomizer, or the mean of its draws.
  std::span<const double> draws;
  // Since the episode began.
  int step;
  double time_s;
  // The action before `previous_action`.
  std::span<const float> older_action;
  // Where the base was at the start of the episode.
  const sim::Vector3& start_position;
  // For expressions.
  expression::Evaluator* evaluator = nullptr;
  std::span<const double> remembered;
  // For cameras.
  sim::Renderer* renderer = nullptr;
  sim::Looks looks;
};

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

// What an event or a command may use at the start of an episode.
struct EventContext : CommandContext {
  sim::MutablePhysics& physics;
};

// It has either function. The values are kept between calls.
struct Command {
  int size = 0;
  // What the values are, in order and with units.
  std::string meaning;
  // It is called at the start of an episode.
  std::function<void(EventContext&, std::span<double> values)> start;
  // It is called then too, and after every step.
  std::function<void(CommandContext&, std::span<double> values)> update;
  // It is empty if the command has no mirror image.
  Mirror mirror;
};

// Changes the pose in which an episode starts.
using Event = std::function<void(EventContext&)>;

// A raw input of the controller, and how the simulator supplies it.
struct Signal {
  policy::InputSpec spec;
  std::function<void(const View&, std::span<float>)> read;
  // For a costly one, `read` gives only a sample of this size. The channel delays that, and
  // `render` makes the values of those that arrive.
  std::function<void(const View&, std::span<const float> sample, std::span<float>)> render;
  size_t sample_size = 0;
  // It is empty unless the experiment declares one.
  Mirror mirror;

  [[nodiscard]] size_t read_size() const { return render ? sample_size : spec.size; }
};

// A feature of the controller, with the signals that it reads. Those that it needs not are empty.
struct Observation {
  policy::FeatureSpec feature;
  Signal signal;
  Signal other;
  // Of one frame of the feature. Without one it cannot feed a symmetric network.
  Mirror mirror;
};

// Spoils the signal that has the name of its type, on the way to the actor.
struct Sensor {
  // Called for each message that arrives, which one does at step 0. `memory` starts as zeros.
  std::function<void(const View&, Random&, std::span<double> memory, std::span<float> values)>
      apply_noise;
  size_t memory_size = 0;
};

// Per second and before weighting.
using Reward = std::function<double(const View&)>;

using Termination = std::function<bool(const View&)>;

struct Tally {
  double sum = 0;
  double count = 0;

  void Add(double value) {
    sum += value;
    count += 1;
  }
  // Keeps the greatest of values that are not negative.
  void Raise(double value) { *this = {std::max(sum, value), 1}; }
};

// Means over an episode.
struct Measure {
  // One name for each, or a single empty one.
  std::vector<std::string> channels;
  std::function<void(const View&, std::span<Tally>)> observe;
};

// The start of one control step, for a randomizer that acts throughout the episode.
struct DisturbanceContext {
  double draw;
  // From 0.
  int step;
  // The first gives the same numbers at every step of the episode, and the second new ones.
  Random episode_random;
  Random random;
  // Zeros at the start.
  std::span<double> memory;
};

// By the name of a parameter that picks things: what it picked.
using Selections = std::map<std::string, std::vector<std::string>>;

// It has either function.
struct Randomizer {
  // Changes the nominal physics at the start of an episode.
  std::function<void(Draw&, sim::MutablePhysics&)> apply;
  // Adds to what acts from outside, before each control step.
  std::function<void(DisturbanceContext&, sim::Disturbance&)> disturb;
  size_t memory_size = 0;
  // Whether `apply` follows from the draw alone and shows in the motion, so that a log can tell it.
  bool can_be_fitted = true;
  // These three are set from its parameters. With an interval above 0, it draws again at each.
  int redraw_steps = 0;
  Spread spread;
  Selections selections;
};

// A term that is ready to be called.
template <typename Term>
struct Bound {
  std::string name;
  // Keys its random stream, so that adding another term does not change what it draws.
  uint64_t label = 0;
  Term term;
};

// What a type of term declares about itself, so that nothing has to be read from its name.
struct NoTraits {};
struct SignalTraits {
  bool is_camera = false;
};
enum class CommandKind : uint8_t {
  // It has the parameters vx_m_s, vy_m_s and yaw_rate_rad_s.
  kVelocity,
  kPoint,
  // It has the parameters offset_rad and min_height_m.
  kToolPose,
};

template <typename Term>
using TraitsFor = std::conditional_t<
    std::is_same_v<Term, Randomizer>, RandomizerTraits,
    std::conditional_t<std::is_same_v<Term, Command>, CommandKind,
                       std::conditional_t<std::is_same_v<Term, Signal>, SignalTraits, NoTraits>>>;

template <typename Term>
struct Definition {
  std::string type;
  std::string doc;
  std::vector<Parameter> parameters;
  std::function<Term(TermContext&)> bind;
  TraitsFor<Term> traits;
};

template <typename Term>
using Catalog = std::vector<Definition<Term>>;

// Each is defined in the file of its name under terms/.
Catalog<Command> CommandTerms();
Catalog<Event> EventTerms();
// Each of the experiment's `signals` is a type of these two.
Catalog<Observation> ObservationTerms(std::span<const Signal> named = {});
Catalog<Sensor> SensorTerms(std::span<const Signal> named = {});
// The first is the type of one that states none.
Catalog<Signal> SignalTerms();
Catalog<Reward> RewardTerms();
Catalog<Termination> TerminationTerms();
Catalog<Measure> MeasureTerms();
// The measures again, each with the limit `below`.
Catalog<Measure> SuccessTerms();
Catalog<Randomizer> RandomizerTerms();
// Of a term that has been validated.
const Definition<Randomizer>& RandomizerOf(const proto::Entry& term);
// What its range must stay within.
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
