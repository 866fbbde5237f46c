#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "landfall/runtime.h"

namespace landfall::drive {

// Whether landfall-drive takes `source` for an export, and not for a trajectory.
bool IsExport(const std::filesystem::path& source);

// Joint targets over time, from a CSV file (docs/runtime.md).
class Trajectory {
 public:
  // Joints that have no column stay at their default. Throws BadInput.
  Trajectory(const std::string& path, std::span<const LandfallJoint> joints, float limit_scale = 1);

  [[nodiscard]] double duration_s() const { return times_.back() - times_.front(); }
  // Throws BadInput if a real robot would play it with guessed limits, or with none.
  void CheckLimitsAreKnown(std::span<const LandfallJoint> joints) const;
  // Writes each joint's target at `time_s` after the first row. Targets are interpolated linearly
  // between rows, and stay at the last row's values after it.
  void At(double time_s, std::span<float> targets) const;

 private:
  std::string path_;
  bool has_guessed_limits_ = false;
  std::vector<double> times_;
  // [rows, joints]
  std::vector<float> targets_;
};

}  // namespace landfall::drive
