#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/environment/environment.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {

// A geom around the robot, and the farthest that an episode moves its surface.
struct Obstacle {
  int geom = 0;
  double play_m = 0;
};

// The geoms that an arm is to keep off and that no joint moves, such as the ground or a table.
struct Surroundings {
  std::vector<Obstacle> guarded;
  // Those that episodes move by more than 1 cm, and those that are neither convex nor planes.
  std::vector<int> unguarded;
};

// The goals of a `tool_pose` command are free of contacts. An arm with any other task may have to
// touch what is around it, so it avoids nothing. It throws sim::MujocoError if no episode starts.
Surroundings SurroundingsToAvoid(const Scenario& scenario, task::Environment& environment);

// Warnings of the contacts that the safety layer would prevent for other arms, but not for this
// one. A robot that is no arm gets none.
absl::StatusOr<std::vector<std::string>> UnguardedContacts(const Scenario& scenario);

}  // namespace landfall::transfer
