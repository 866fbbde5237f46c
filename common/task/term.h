// The kinds of term that a task is made of. A term's definition binds its parameters once and
// returns functions that the step loop calls. Those run on any thread and for any environment, so
// they keep nothing between calls and allocate nothing.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/base/random.h"
#include "common/policy/controller_spec.h"
#include "common/sim/readings.h"
#include "common/sim/simulator.h"
#include "common/task/parameters.h"

namespace landfall::task {

class Binder;

// One environment just after a step or a reset.
struct View {
  const sim::Readings& robot;
  // All command terms' values. For rewards, measures and terminations, those that the policy saw.
  std::span<const double> command;
  // Clipped. Zeros where the episode has had none.
  std::span<const float> action;
  std::span<const float> previous_action;
  // This episode's draw from each randomizer.
  std::span<const double> draws;
  // Since the episode began.
  int step;
  double time_s;
};

struct Command {
  int size = 0;
  // What the values are, in order and with units.
  std::string meaning;
  // Called at step 0 and after every step. The values are kept in between.
  std::function<void(int step, Random&, std::span<double> values)> update;
};

// Changes the pose in which an episode starts.
using Event = std::function<void(Random&, sim::Plant&)>;

// A raw input of the controller, and how the simulator supplies it.
struct Signal {
  policy::InputSpec spec;
  std::function<void(const View&, std::span<float>)> read;
};

// A feature of the controller, with the signal that it reads unless it needs none.
struct Observation {
  policy::FeatureSpec feature;
  Signal signal;
};

// Spoils the signal that has the name of its type, on the way to the actor.
using Sensor = std::function<void(Random&, std::span<float>)>;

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
};

// Means over an episode.
struct Measure {
  // One name for each, or a single empty one.
  std::vector<std::string> channels;
  std::function<void(const View&, std::span<Tally>)> observe;
};

// Changes the nominal plant by one number that is drawn for the episode.
using Randomizer = std::function<void(double draw, sim::Plant&)>;

template <typename Term>
struct Definition {
  std::string type;
  std::string doc;
  std::vector<Parameter> parameters;
  Term (*bind)(Binder&);
};

template <typename Term>
using Catalog = std::vector<Definition<Term>>;

// Each is defined in the file of its name under terms/.
Catalog<Command> CommandTerms();
Catalog<Event> EventTerms();
Catalog<Observation> ObservationTerms();
Catalog<Sensor> SensorTerms();
Catalog<Reward> RewardTerms();
Catalog<Termination> TerminationTerms();
Catalog<Measure> MeasureTerms();
// The measures again, each with the limit `below`.
Catalog<Measure> SuccessTerms();
Catalog<Randomizer> RandomizerTerms();

// Puts `parameter` first in every definition.
template <typename Term>
Catalog<Term> WithCommonParameter(const Parameter& parameter, Catalog<Term> catalog) {
  for (Definition<Term>& definition : catalog) {
    definition.parameters.insert(definition.parameters.begin(), parameter);
  }
  return catalog;
}

}  // namespace landfall::task
