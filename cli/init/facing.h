// Commands, rewards and the runtime's checks all take a walker's base to face +x with z up.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "cli/init/anatomy.h"

namespace landfall::init {

struct Limb {
  // From the base outwards. At least one.
  std::vector<int> joints;
  sim::Vector3 tip;
};

// Both need the base's axes along the world's. Their errors say how to turn the model.
absl::Status CheckUp(const Anatomy& robot, const std::vector<Limb>& limbs);
// Front and back cannot be told apart, so only a robot that faces along y is refused.
absl::Status CheckForward(const Anatomy& robot, const std::vector<Limb>& legs);

}  // namespace landfall::init
