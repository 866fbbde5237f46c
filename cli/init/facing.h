// Commands, rewards and the runtime's checks all assume that a walker's base faces +x with z up.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "cli/init/anatomy.h"

namespace landfall::init {

struct Limb {
  // The limb's joints, from the base outwards. There is at least one.
  std::vector<int> joints;
  sim::Vector3 tip;
};

// Both checks need the base's axes aligned with the world's. Their errors say how to rotate the
// model.
absl::Status CheckUp(const Anatomy& robot, const std::vector<Limb>& limbs);
// Front and back cannot be told apart, so only a robot that faces along y is refused.
absl::Status CheckForward(const Anatomy& robot, const std::vector<Limb>& legs);

}  // namespace landfall::init
