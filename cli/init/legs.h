// Finding a walker's legs, and standing it on them.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/init/anatomy.h"

namespace landfall::init {

struct Leg {
  // From the base outwards, passive ones too, without a wheel's.
  std::vector<int> chain;
  // The motors that move the foot, likewise. In a linkage some are outside the chain.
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
  // At least two.
  std::vector<Leg> legs;
  bool is_keyframe = false;
};

// Leaves the robot in its standing pose, with the base's axes along the world's. Refuses one that
// has too few legs, or whose base does not face +x with z up.
absl::StatusOr<Stance> StandUp(const Anatomy& robot);

// In m, from the hip to the foot's centre along the links.
double LengthOf(const Anatomy& robot, const Leg& leg);

}  // namespace landfall::init
