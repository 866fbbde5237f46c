#pragma once

#include <mujoco/mujoco.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// Shapes that count as one: it touches if any of them does, and is as high as the lowest.
struct Foot {
  std::string name;
  // At least one.
  std::vector<int> geoms;
};

// From `robot.feet`. A name is a geom's, or else a body's.
absl::StatusOr<std::vector<Foot>> FindFeet(const proto::Value& wanted, const mjModel& model);

}  // namespace landfall::sim
