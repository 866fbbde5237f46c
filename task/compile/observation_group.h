#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "task/term.h"

namespace landfall::task {

// The observation terms of one network, and the raw inputs that they read.
struct ObservationGroup {
  struct Input {
    Signal signal;
    std::vector<Bound<Sensor>> sensors;
    // The index in World::channels, if the signal's channel is randomized.
    std::optional<int> channel;
  };

  // `spec.inputs` and `inputs` are in the same order.
  policy::ControllerSpec spec;
  std::vector<Input> inputs;
  // The name of the term behind each of `spec.features`.
  std::vector<std::string> names;
  int size = 0;
  // Empty unless the networks are symmetric.
  Mirror mirror;
};

// Adds the terms to `controller`, with one input for each distinct signal. `actor` is the actor's
// group when building the critic's, and null when building the actor's.
absl::StatusOr<ObservationGroup> GroupObservations(std::vector<Bound<Observation>> terms,
                                                   const config::KeyPath& section,
                                                   policy::ControllerSpec controller,
                                                   bool symmetric, const ObservationGroup* actor);

// Gives each input the sensors that add noise to it and the channel that delays it. `sensors` must
// be in the order of `experiment.sensors()`.
void AttachSensors(std::span<const Bound<Sensor>> sensors, const proto::Experiment& experiment,
                   const sim::World& world, ObservationGroup& actor);

}  // namespace landfall::task
