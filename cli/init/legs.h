// Finding a walker's legs, and standing it on them.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/init/anatomy.h"

namespace landfall::init {

struct Leg {
  // The leg's joints from the base outwards, including passive joints but not a wheel's joint.
  std::vector<int> chain;
  // The motorized joints that move the foot, in the same order. In a closed linkage, some of them
  // are outside `chain`.
  std::vector<int> motors;
  // The foot's geoms, and the body that they are fixed to.
  std::vector<int> foot;
  int body = 0;
  struct Wheel {
    int joint;
    double radius_m;
  };
  std::optional<Wheel> wheel;
};

struct Stance {
  // A stance has at least two legs.
  std::vector<Leg> legs;
  bool is_keyframe = false;
};

// Leaves the robot in its standing pose, with the base's axes along the world's. Refuses a robot
// that has too few legs, or whose base does not face +x with z up.
absl::StatusOr<Stance> StandUp(const Anatomy& robot);

// The leg's length in m, from the hip to the foot's centre along the links.
double LengthOf(const Anatomy& robot, const Leg& leg);

}  // namespace landfall::init
