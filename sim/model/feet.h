#pragma once

#include <mujoco/mujoco.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"

namespace landfall::sim {

// A group of geoms that count as one foot. The foot is in contact if any of them is, and its height
// is that of the lowest.
struct Foot {
  std::string name;
  // Geom ids; there is at least one.
  std::vector<int> geoms;
};

// Resolves `robot.feet`. Each name or pattern is matched against the geoms first, and against the
// bodies if no geom matches.
absl::StatusOr<std::vector<Foot>> FindFeet(const proto::Value& wanted, const mjModel& model);

}  // namespace landfall::sim
