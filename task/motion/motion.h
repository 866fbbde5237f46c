#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "policy/controller/controller_spec.h"
#include "sim/model/tool.h"
#include "task/motion/poses.h"

namespace landfall::task {

inline constexpr double kLongestMotionS = 1200;

// A motion clip at the control rate, with its blends from and to the default pose. A floating base
// starts over its place in the model, and faces along x. The last row repeats the one before it at
// rest, and stands for all later times.
struct Motion {
  // The control steps from the clip's first pose to its last.
  [[nodiscard]] int clip_steps() const { return static_cast<int>(positions.size()) - 2; }
  // The row for a time, which is counted in control steps from the clip's beginning.
  [[nodiscard]] size_t RowAt(int step) const {
    return std::min<size_t>(step, positions.size() - 1);
  }

  // The pose and the velocity of a frame in each row, in the world frame.
  [[nodiscard]] std::vector<sim::FrameReading> Follow(const mjModel& model, sim::Frame frame) const;

  Rows positions;
  Rows velocities;
  // The clip as the controller carries it.
  policy::MotionSpec for_controller;
};

// Reads the clip that `motion.file` names in the bundle, and resamples it.
absl::StatusOr<Motion> ReadMotion(const proto::Bundle& bundle, const mjModel& model,
                                  const sim::Robot& robot, double period_s,
                                  std::vector<std::string>& warnings);

// The rotation about the vertical that brings the orientation `from` nearest to `to`.
std::array<double, 4> HeadingChange(std::span<const double, 4> from, std::span<const double, 4> to);

}  // namespace landfall::task
