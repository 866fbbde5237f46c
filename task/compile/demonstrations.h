// Turns logs of a robot doing the task into the actor's observations and the actions to imitate.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"
#include "proto/experiment.pb.h"

namespace landfall::task {

inline constexpr size_t kMostDemonstrationBytes = size_t{128} << 20;
inline constexpr int kMostDemonstrationLogs = 4096;

struct Demonstrations {
  // The shapes are [steps, actor's observation size] and [steps, action size].
  std::vector<float> observations;
  std::vector<float> actions;
  // For each step, with a mean of 1.
  std::vector<float> weights;
  // The step at which each episode starts.
  std::vector<int> starts;
};

// Reads the logs that the experiment names from the disk into the bundle.
absl::StatusOr<proto::Bundle> WithDemonstrations(proto::Bundle bundle);

// Replays the bundle's logs through the controller. Each step's action is the one that comes
// nearest to the logged targets, so the logs may come from any other controller. In a log in which
// an operator corrected a policy, the policy's own steps weigh less.
absl::StatusOr<Demonstrations> ReadDemonstrations(const proto::Bundle& bundle,
                                                  const policy::ControllerSpec& controller);

}  // namespace landfall::task
