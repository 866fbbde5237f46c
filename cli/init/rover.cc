#include "cli/init/rover.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/init/servos.h"
#include "sim/model/geometry.h"
#include "sim/model/wheels.h"

namespace landfall::init {
namespace {

// The robot is penalized for coming nearer than this to an obstacle, in m.
constexpr double kBerthM = 0.15;
// tasks/navigate is laid out for a rover of this radius, and has obstacles of this height, in m.
constexpr double kCourseRadiusM = 0.17;
constexpr double kObstacleHeightM = 0.5;
// The timestep of tasks/navigate.
constexpr double kRoverTimestepS = 0.01;
// The speed limits of a wheel's rim, and of any other joint.
constexpr double kFastestDrivingMS = 2;
constexpr double kFastestSteeringRadS = 10;
// What an action of 1 gives: the speed of a wheel's rim, and the angle of a steering joint.
constexpr double kDrivingSpeedMS = 0.4;
constexpr double kSteeringRad = 0.4;

class RoverDraft {
 public:
  // `radii` has the radius of each driven wheel, by its joint.
  RoverDraft(const Anatomy& robot, const std::map<int, double>& radii, const Tuning& tuning)
      : robot_(robot),
        model_(robot.model()),
        radii_(radii),
        tuning_(tuning),
        shapes_(sim::ShapesBelow(model_, robot.root())),
        mass_kg_(model_.body_subtreemass[robot.root()]) {
    std::set<int> driven;
    for (const auto& [wheel, radius] : radii) {
      wheels_.push_back(wheel);
      for (const int joint : robot.JointsTo(model_.jnt_bodyid[wheel])) {
        const bool steers =
            model_.jnt_type[joint] == mjJNT_HINGE && std::abs(robot.Axis(joint)[2]) > 0.7;
        if (joint == wheel || (steers && robot.HasMotor(joint))) driven.insert(joint);
      }
    }
    driven_.assign(driven.begin(), driven.end());
    ground_m_ = sim::LowestPoint(model_, robot_.data(), shapes_);
  }

  Draft Write() && {
    draft_.task = "navigate";
    AddRobot();
    AddCourse();
    AddCasters();
    AddStart();
    draft_.found.insert(
        draft_.found.begin(),
        {absl::StrFormat("the base %s, %.3g kg in all and %.2f m across, with %d joints to drive",
                         robot_.Names(mjOBJ_BODY, {robot_.root()})[0], mass_kg_, 2 * Radius(),
                         driven_.size()),
         absl::StrFormat("%d driven wheels of %.3f m radius: %s", wheels_.size(),
                         radii_.begin()->second,
                         absl::StrJoin(robot_.Names(mjOBJ_JOINT, wheels_), ", "))});
    return std::move(draft_);
  }

 private:
  [[nodiscard]] const double* BasePosition() const {
    return &robot_.data().xpos[ptrdiff_t{3} * robot_.root()];
  }

  // How far the robot reaches from its base, seen from above, in m.
  [[nodiscard]] double Radius() const {
    constexpr int kDirections = 16;
    double radius = 0;
    for (int i = 0; i < kDirections; ++i) {
      const double angle = 2 * std::numbers::pi * i / kDirections;
      const sim::Vector3 way = {std::cos(angle), std::sin(angle), 0};
      for (const int geom : shapes_) {
        radius = std::max(radius, sim::ReachAlong(model_, robot_.data(), geom, way) -
                                      mju_dot3(BasePosition(), way.data()));
      }
    }
    return radius;
  }

  [[nodiscard]] bool IsNearGround(int geom) const {
    return sim::LowestPoint(model_, robot_.data(), geom) < ground_m_ + radii_.begin()->second / 4;
  }

  // Whether the robot stands on one axle alone, with its mass above it. A trial would miss that in
  // a model that is perfectly balanced.
  [[nodiscard]] bool IsInvertedPendulum() const {
    const double* axle = robot_.Anchor(wheels_[0]);
    const auto is_on_axle = [&](int geom) {
      sim::Vector3 offset{};
      mju_sub3(offset.data(), &robot_.data().geom_xpos[ptrdiff_t{3} * geom], axle);
      const double along = mju_dot3(offset.data(), robot_.Axis(wheels_[0]));
      mju_addToScl3(offset.data(), robot_.Axis(wheels_[0]), -along);
      return mju_norm3(offset.data()) < radii_.begin()->second / 4;
    };
    return robot_.data().subtree_com[3 * robot_.root() + 2] > axle[2] &&
           std::ranges::all_of(shapes_,
                               [&](int geom) { return !IsNearGround(geom) || is_on_axle(geom); });
  }

  // A wheel's servo brings its share of the robot to speed in a tenth of a second. Any other
  // joint's holds a tenth of the robot's weight at the robot's radius within a few degrees.
  [[nodiscard]] ServoGuess GuessServo(int joint) const {
    const double share_kg = mass_kg_ / static_cast<double>(wheels_.size());
    const double torque = 9.81 * mass_kg_ * Radius() / 10;
    ServoGuess guess{.kp = 10 * torque * tuning_.stiffness,
                     .kd = 0.3 * torque,
                     .torque_limit = 3 * torque,
                     .speed_limit = kFastestSteeringRadS};
    if (const auto wheel = radii_.find(joint); wheel != radii_.end()) {
      const double radius = wheel->second;
      guess = {.kd = 10 * share_kg * radius * radius,
               .torque_limit = 5 * share_kg * radius,
               .speed_limit = kFastestDrivingMS / radius};
    }
    guess.armature = 1.2 * kRoverTimestepS * guess.kd;
    return guess;
  }

  void AddRobot() {
    const std::vector<int> joints = robot_.WithHeld(driven_);
    const std::vector<std::string> names = robot_.Names(mjOBJ_JOINT, driven_);
    draft_.robot =
        absl::StrCat(robot_.was_set_free() ? "  floating: true\n" : "", SelfCollisionKey(robot_),
                     tuning_.cannot_hold_pose || IsInvertedPendulum()
                         ? "  balances: true  # the robot cannot stand by itself\n"
                         : "",
                     "  joints: ", List(names), "\n");
    std::vector<ServoGuess> guesses(joints.size());
    std::ranges::transform(joints, guesses.begin(),
                           [this](int joint) { return GuessServo(joint); });
    AddServos(robot_, joints, guesses, draft_);
    std::vector<double> scales;
    std::vector<int> left;
    std::vector<int> right;
    for (const int joint : driven_) {
      scales.push_back(radii_.contains(joint) ? kDrivingSpeedMS / radii_.at(joint) : kSteeringRad);
      (robot_.Anchor(joint)[1] > BasePosition()[1] ? left : right).push_back(joint);
    }
    absl::StrAppend(&draft_.rest,
                    "\ncontrol:\n  velocity_joints: ", List(robot_.Names(mjOBJ_JOINT, wheels_)),
                    "\n  action_scale: ", ByName(names, scales), "\n");
    AddSymmetry(robot_.Names(mjOBJ_JOINT, left), robot_.Names(mjOBJ_JOINT, right), tuning_, draft_);
  }

  void AddCourse() {
    double top_m = ground_m_;
    for (const int geom : shapes_)
      top_m = std::max(top_m, sim::ReachAlong(model_, robot_.data(), geom, {0, 0, 1}));
    const double lidar_m = std::min(top_m + 0.02, ground_m_ + 0.9 * kObstacleHeightM);
    const std::string base = robot_.Names(mjOBJ_BODY, {robot_.root()})[0];
    // A wider robot gets wider gaps, in a course with room for them.
    const double wider_m = 2 * std::max(0.0, Radius() - kCourseRadiusM);
    absl::StrAppend(
        &draft_.rest, "\nsignals:  # A guess: enter where your lidar is. The obstacles are ",
        ShortNumber(kObstacleHeightM), " m high.\n  scan: {mount: ", Name(base),
        ", position_m: [0, 0, ", ShortNumber(lidar_m - BasePosition()[2]), "]}\n  intrusion_m: ",
        absl::StrContains(base, '\'')
            ? "0"
            : Name(absl::StrCat("sum(max(", ShortNumber(Radius() + kBerthM),
                                " - surface_distance('", base, "', 'obstacle_*'), 0))")),
        "\n\ncommands:\n  goal: {clearance_m: ", ShortNumber(0.5 + wider_m / 2),
        "}\n\nrandomizers:\n  obstacles: {range: [", ShortNumber(0.5 + 1.2 * wider_m), ", ",
        ShortNumber(0.7 + 1.2 * wider_m), "], y_m: [", ShortNumber(-2.5 - 3 * wider_m), ", ",
        ShortNumber(2.5 + 3 * wider_m), "]}\n",
        tuning_.hardens_contacts ? "  contact_impedance: {range: 0.98}\n" : "");
  }

  // A ball caster is usually modelled as a fixed shape that slides. This continues `randomizers`.
  void AddCasters() {
    std::vector<int> casters = sim::ShapesFixedTo(model_, robot_.root());
    std::erase_if(
        casters, [this](int geom) { return !IsNearGround(geom) || model_.geom_condim[geom] == 1; });
    if (casters.empty()) return;
    const std::vector<std::string> names = robot_.Names(mjOBJ_GEOM, casters);
    absl::StrAppend(&draft_.rest,
                    "  caster_friction:\n    type: friction\n    geoms: ", List(names),
                    "\n    range: [0.01, 0.05]\n");
    draft_.found.push_back("casters that slide: " + absl::StrJoin(names, ", "));
  }

  // The course begins at the world's origin.
  void AddStart() {
    if (std::hypot(BasePosition()[0], BasePosition()[1]) < kCourseRadiusM) return;
    absl::StrAppend(&draft_.rest,
                    "\nevents:\n  reset_base: {x_m: ", ShortNumber(-BasePosition()[0]),
                    ", y_m: ", ShortNumber(-BasePosition()[1]), "}\n");
  }

  const Anatomy& robot_;
  const mjModel& model_;
  const std::map<int, double>& radii_;
  const Tuning& tuning_;
  std::vector<int> shapes_;
  double mass_kg_;
  // The height of the robot's lowest point.
  double ground_m_ = 0;
  std::vector<int> wheels_;
  // The wheels and the joints that steer them.
  std::vector<int> driven_;
  Draft draft_;
};

}  // namespace

absl::StatusOr<Drafter> RoverDrafter(const Anatomy& robot) {
  const int free_joint = sim::FreeJointAtRoot(robot.model(), robot.root());
  if (free_joint < 0) {
    return absl::InvalidArgumentError(
        "the robot's base is attached to the world by joints, but --task navigate needs a free "
        "base");
  }
  mju_unit4(&robot.Position(free_joint) + 3);
  robot.Update();
  const double ground_m =
      sim::LowestPoint(robot.model(), robot.data(), sim::ShapesBelow(robot.model(), robot.root()));
  std::map<int, double> radii;
  for (const int joint : robot.motors()) {
    const std::optional<double> radius = sim::WheelRadius(robot.model(), robot.data(), joint);
    if (radius && robot.Anchor(joint)[2] - ground_m < 1.5 * *radius) radii[joint] = *radius;
  }
  // A URDF does not say which wheels have motors, and a caster's wheel is the smaller one.
  const double largest = radii.empty() ? 0 : std::ranges::max(radii | std::views::values);
  std::erase_if(radii, [largest](const auto& wheel) { return wheel.second < 0.7 * largest; });
  if (radii.size() < 2) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--task navigate needs 2 or more driven wheels, but the robot has ", radii.size(),
        ". A wheel's joint is a level hinge with a motor and no limits, and its collision shapes "
        "are "
        "round and reach the ground"));
  }
  return [&robot, radii](const Tuning& tuning) { return RoverDraft(robot, radii, tuning).Write(); };
}

}  // namespace landfall::init
