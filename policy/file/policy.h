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
  // From the controller's observation to the mean action, with the normaliser.
  graph::Graph actor;
  // Of the Gaussian exploration noise, per action. Only training uses it.
  std::vector<float> log_std;
  // A teacher's network reads this many of the critic's values after the observation.
  int privileged_inputs = 0;

  bool operator==(const Policy&) const = default;
};

// Runs a policy for one robot, with the mean action. It must have no privileged inputs. Not
// thread-safe.
class PolicyRunner {
 public:
  explicit PolicyRunner(const Policy& policy);

  // One control period, from the raw `inputs` to the joint `targets`. Allocates nothing.
  void Step(std::span<const float> inputs, std::span<float> targets);
  // Back to the start of an episode.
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
