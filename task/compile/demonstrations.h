// Logs of a robot that did the task, as what an actor would have seen and should have done.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"

namespace landfall::task {

inline constexpr size_t kMostDemonstrationBytes = size_t{128} << 20;
inline constexpr int kMostDemonstrationLogs = 4096;

struct Demonstrations {
  // [steps, the actor's inputs] and [steps, actions].
  std::vector<float> observations;
  std::vector<float> actions;
};

// Reads the logs that the experiment names from the disk into the bundle.
absl::StatusOr<proto::Bundle> WithDemonstrations(proto::Bundle bundle);

// Plays the bundle's logs through the controller. At each step the action is the one that comes
// nearest to the logged targets, so whatever drove the robot need not have had this controller.
absl::StatusOr<Demonstrations> ReadDemonstrations(const proto::Bundle& bundle,
                                                  const policy::ControllerSpec& controller);

}  // namespace landfall::task
