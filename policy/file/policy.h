#pragma once

#include <span>
#include <vector>

#include "policy/controller/controller.h"
#include "policy/controller/controller_spec.h"
#include "policy/network/network.h"

namespace landfall::policy {

// A whole trained controller, as a policy file holds it.
struct Policy {
  ControllerSpec controller;
  // The network from the controller's observation to the mean action, including the normaliser.
  graph::Graph actor;
  // The log of the exploration noise's standard deviation, for each action. Only training uses it.
  std::vector<float> log_std;
  // A teacher's network reads this many of the critic's values after the observation.
  int privileged_inputs = 0;

  bool operator==(const Policy&) const = default;
};

// The column of a log that is 1 in the steps in which an operator corrected the policy.
inline constexpr const char* kCorrectedColumn = "corrected";

// Replaces the `action` by an operator's `correction`, except where that is NaN or empty.
void Correct(std::span<const float> correction, std::span<float> action);

// Runs a policy for one robot, with the mean action. The policy must have no privileged inputs. Not
// thread-safe.
class PolicyRunner {
 public:
  explicit PolicyRunner(const Policy& policy);

  // Computes one control period's joint `targets` from the raw `inputs`. Allocates nothing.
  void Step(std::span<const float> inputs, std::span<float> targets,
            std::span<const float> correction = {});
  // Clears the controller's and the network's memory, as at the start of an episode.
  void Reset();

 private:
  Controller controller_;
  Network network_;
  std::vector<float> memory_;
  std::vector<float> network_memory_;
  std::vector<float> observation_;
  std::vector<float> action_;
  std::vector<float> scratch_;
};

}  // namespace landfall::policy
