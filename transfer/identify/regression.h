#pragma once

#include <array>
#include <span>

#include "sim/model/actuator_network.h"

namespace landfall::transfer {

struct TorqueExample {
  std::array<double, sim::TorqueCorrection::kInputs> inputs;
  double torque;
};

// Fits the weights of a TorqueCorrection by least squares with weight decay. `examples` must not be
// empty.
std::array<double, sim::TorqueCorrection::kWeights> Regress(
    std::span<const TorqueExample> examples);

}  // namespace landfall::transfer
