// Compares what Landfall simulates with what plain MuJoCo makes of the same, untouched file.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "tests/models/lanes_comparison.h"

namespace landfall {

// Rounding stays far below this over 1 s, and any difference of the physics lies far above it.
inline constexpr double kSameMotion = 1e-6;

struct ModelComparison {
  // The fields of mjModel that differ, by whether `check` reports the difference.
  std::set<std::string> reported;
  std::set<std::string> unreported;
  // The largest difference of a position over 1 s under the same torques, in rad or m.
  double motion_error = 0;
  // How far the joint that moved most went, so that agreement at rest is not taken for a result.
  double travel = 0;

  [[nodiscard]] bool agrees() const { return unreported.empty() && motion_error < kSameMotion; }
};

// NotFound if MuJoCo itself cannot load or step the file, and InvalidArgument if Landfall refuses
// it. An MJCF is compared alone, and again with a ground and an object. A URDF is compared without
// meshes and contacts, since MuJoCo reads neither ROS packages nor COLLADA.
absl::StatusOr<ModelComparison> CompareWithMujoco(const std::filesystem::path& model);

// Compares the lanes engine's steps with MuJoCo's, for the model under random torques.
// The error is Unimplemented if lanes do not support the model.
absl::StatusOr<StepErrors> CompareLanesWithMujoco(const std::filesystem::path& model);

}  // namespace landfall
