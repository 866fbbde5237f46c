#pragma once

#include <string>
#include <vector>

#include "cli/init/anatomy.h"
#include "cli/init/draft.h"

namespace landfall::init {

// The values that a joint's servo gets where the model states none.
struct ServoGuess {
  double kp = kUnstated;
  double kd = kUnstated;
  double armature = kUnstated;
  double torque_limit = kUnstated;
  double speed_limit = kUnstated;
};

// Adds the keys of `joints` to `draft`, with the robot's present pose as the default. Gains,
// armatures and limits that the model states are not written, so the model's values apply.
void AddServos(const Anatomy& robot, const std::vector<int>& joints,
               const std::vector<ServoGuess>& guesses, Draft& draft);

// The line that turns off the robot's contacts with itself, if it has one in its present pose.
std::string SelfCollisionKey(const Anatomy& robot);

}  // namespace landfall::init
