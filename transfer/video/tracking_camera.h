#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "sim/engine/world.h"
#include "transfer/video/renderer.h"

namespace landfall::transfer {

struct CameraOptions {
  // The direction from the subject to the camera: from the world's x axis towards its y axis, and
  // above the horizon.
  std::optional<double> azimuth_deg;
  std::optional<double> elevation_deg;
  std::optional<double> distance_m;
  // The site, body or geom to keep in the middle. By default, the robot and its goal are in view.
  std::string follow;
};

// Follows the robot from one side, and smooths out its bobbing.
class TrackingCamera {
 public:
  // `world` must outlive the result.
  static absl::StatusOr<TrackingCamera> Create(const sim::World& world,
                                               const CameraOptions& options);

  // The shot of the next frame, for the kinematics in `data`.
  Shot Next(const mjModel& model, const mjData& data, const std::optional<sim::Vector3>& goal);

 private:
  TrackingCamera(const sim::World& world, const CameraOptions& options);

  [[nodiscard]] sim::Vector MiddleOfRobot(const mjModel& model, const mjData& data) const;
  // The distance from which a sphere at `offset` from the picture's centre is in view.
  [[nodiscard]] double DistanceToSee(const sim::Vector& offset, double radius_m) const;

  const sim::World& world_;
  // A unit vector from the centre to the eye.
  sim::Vector side_;
  std::optional<double> fixed_distance_m_;
  std::optional<sim::Frame> followed_;
  // The robot's bounding sphere. Its radius is that of the first frame, and 0 before it.
  sim::Vector middle_;
  double radius_m_ = 0;
  sim::Vector centre_;
  double distance_m_ = 0;
};

}  // namespace landfall::transfer
