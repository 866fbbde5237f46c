#pragma once

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "task/term.h"

namespace landfall::task {

// What one network reads.
struct ObservationGroup {
  struct Input {
    Signal signal;
    std::vector<Bound<Sensor>> sensors;
    // Among the world's channels, if it comes by one that is randomized.
    std::optional<int> channel;
  };

  // Its `inputs` correspond to `inputs` below.
  policy::ControllerSpec spec;
  std::vector<Input> inputs;
  int size = 0;
  // Empty unless the networks are symmetric.
  Mirror mirror;
};

// Adds the terms to `controller`, with each signal once. `actor` is null for the actor's own.
absl::StatusOr<ObservationGroup> GroupObservations(std::vector<Bound<Observation>> terms,
                                                   const config::KeyPath& section,
                                                   policy::ControllerSpec controller,
                                                   bool symmetric, const ObservationGroup* actor);

// Gives each input the sensors that apply_noise it and the channel that delays it. `sensors` are
// the experiment's.
void AttachSensors(std::span<const Bound<Sensor>> sensors, const proto::Experiment& experiment,
                   const sim::World& world, ObservationGroup& actor);

}  // namespace landfall::task
