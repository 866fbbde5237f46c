#include "transfer/video/tracking_camera.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"

namespace landfall::transfer {
namespace {

constexpr double kAspect = 16.0 / 9;
// The share of the way to the wanted shot that the camera moves in one frame.
constexpr double kSmoothing = 0.25;
// The room that is kept around a goal, as a share of the robot's radius.
constexpr double kRoomForGoal = 0.3;

sim::Vector SideOf(const CameraOptions& options) {
  const double azimuth = options.azimuth_deg.value_or(-63) * std::numbers::pi / 180;
  const double elevation = options.elevation_deg.value_or(21) * std::numbers::pi / 180;
  return {{std::cos(azimuth) * std::cos(elevation), std::sin(azimuth) * std::cos(elevation),
           std::sin(elevation)}};
}

}  // namespace

TrackingCamera::TrackingCamera(const sim::World& world, const CameraOptions& options)
    : world_(world), side_(SideOf(options)), fixed_distance_m_(options.distance_m) {}

absl::StatusOr<TrackingCamera> TrackingCamera::Create(const sim::World& world,
                                                      const CameraOptions& options) {
  TrackingCamera camera(world, options);
  if (options.follow.empty()) return camera;
  const absl::StatusOr<sim::Frame> frame = sim::FindFrame(*world.model, options.follow);
  if (!frame.ok())
    return absl::InvalidArgumentError(absl::StrCat("--follow: ", frame.status().message()));
  camera.followed_ = *frame;
  return camera;
}

sim::Vector TrackingCamera::MiddleOfRobot(const mjModel& model, const mjData& data) const {
  const sim::Robot& robot = world_.robot;
  const ptrdiff_t root = model.body_rootid[robot.base_body];
  const sim::Vector centre = sim::Vector::At(&data.subtree_com[3 * root]);
  if (!robot.tool || robot.floats()) return centre;
  // The camera of a fixed arm stands still.
  return radius_m_ > 0 ? middle_ : centre.Towards({robot.tool->PoseIn(data).position}, 0.3);
}

double TrackingCamera::DistanceToSee(const sim::Vector& offset, double radius_m) const {
  const sim::Vector right = side_.Cross({{0, 0, 1}}).Unit();
  const double across = (std::abs(offset.Dot(right)) + radius_m) / kAspect;
  const double up = std::abs(offset.Dot(side_.Cross(right))) + radius_m;
  return 1.08 * std::max(across, up) / kHalfView + offset.Dot(side_);
}

Shot TrackingCamera::Next(const mjModel& model, const mjData& data,
                          const std::optional<sim::Vector3>& goal) {
  middle_ = MiddleOfRobot(model, data);
  const bool is_first = radius_m_ == 0;
  for (ptrdiff_t geom = 0; is_first && geom < model.ngeom; ++geom) {
    const double reach_m =
        (sim::Vector::At(&data.geom_xpos[3 * geom]) - middle_).Length() + model.geom_rbound[geom];
    radius_m_ = std::max({radius_m_, 0.15, world_.robot.owns_geom[geom] ? reach_m : 0});
  }
  sim::Vector centre = followed_ ? sim::Vector{followed_->PoseIn(data).position} : middle_;
  double distance_m = DistanceToSee({}, radius_m_);
  if (goal && !followed_) {
    const sim::Vector way = sim::Vector{*goal} - middle_;
    const double beyond_m = way.Length() - (1 - kRoomForGoal) * radius_m_;
    if (beyond_m > 0) centre = middle_ + way.Unit() * (beyond_m / 2);
    distance_m = std::max(DistanceToSee(middle_ - centre, radius_m_),
                          DistanceToSee(sim::Vector{*goal} - centre, kRoomForGoal * radius_m_));
  }
  const double share = is_first ? 1 : kSmoothing;
  centre_ = centre_.Towards(centre, share);
  distance_m_ = std::lerp(distance_m_, fixed_distance_m_.value_or(distance_m), share);
  return {(centre_ + side_ * distance_m_).v, centre_.v, goal};
}

}  // namespace landfall::transfer
