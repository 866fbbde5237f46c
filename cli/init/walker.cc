#include "cli/init/walker.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/init/legs.h"
#include "cli/init/servos.h"
#include "sim/model/geometry.h"

namespace landfall::init {
namespace {

// A shipped task, and the figures of the robot for which it is tuned.
struct Reference {
  const char* task;
  // The leg's length in m, and the weight on one leg times that length, in N m.
  double leg_m;
  double leg_torque;
  double kp;
  double kd;
  double torque_limit;
  double strides_per_s;
  // The height of a step, as a share of the leg's length.
  double step_share;
  double torque_weight;
};
constexpr Reference kQuadruped = {"walk", 0.426, 15.9, 25, 0.5, 24, 2, 0.14, -2e-4};
constexpr Reference kBiped = {"biped_walk", 0.7, 115, 120, 3, 120, 1.45, 0.07, -2e-5};
// An ankle's share of the leg's gains. A stiff ankle rocks the foot onto its edge.
constexpr double kAnkleShare = 0.35;
// The timestep and the action scale of tasks/walk.
constexpr double kTimestepS = 0.005;
constexpr double kActionScale = 0.25;
// The speed of a wheel's rim under an action of 1, in m/s.
constexpr double kRimSpeedMS = 0.4;
// The speed limits of the reference robots' joints, and of a wheel's rim.
constexpr double kJointSpeedRadS = 30;
constexpr double kFastestRimMS = 3;

class WalkerDraft {
 public:
  WalkerDraft(const Anatomy& robot, const Stance& stance, const Tuning& tuning)
      : robot_(robot),
        model_(robot.model()),
        stance_(stance),
        legs_(stance.legs),
        tuning_(tuning),
        reference_(is_biped() ? kBiped : kQuadruped),
        length_m_(LengthOf(robot, legs_[0])),
        load_n_(9.81 * model_.body_subtreemass[robot.root()] / static_cast<double>(legs_.size())),
        torque_scale_(load_n_ * length_m_ / reference_.leg_torque),
        time_scale_(std::sqrt(length_m_ / reference_.leg_m)) {
    std::set<int> driven;
    for (const Leg& leg : legs_) {
      driven.insert(leg.motors.begin(), leg.motors.end());
      if (leg.wheel && robot.HasMotor(leg.wheel->joint)) driven.insert(leg.wheel->joint);
      const bool is_group = leg.foot.size() > 1;
      feet_.push_back(
          robot.Names(is_group ? mjOBJ_BODY : mjOBJ_GEOM, {is_group ? leg.body : leg.foot[0]})[0]);
      if (feet_.back().empty()) feet_.back() = absl::StrCat("foot_", feet_.size());
    }
    driven_.assign(driven.begin(), driven.end());
    names_ = robot.Names(mjOBJ_JOINT, driven_);
  }

  Draft Write() && {
    draft_.height_m = robot_.data().xpos[3 * robot_.root() + 2] - SoleHeight();
    draft_.task = reference_.task;
    AddRobot();
    if (is_biped()) MirrorLegs();
    AddControl();
    AddRewards();
    absl::StrAppend(
        &draft_.rest, "\nrandomizers:\n  contact_time_ms: {range: ", is_biped() ? 15 : 10,
        "}  # hard feet\n",
        tuning_.hardens_contacts || is_biped() ? "  contact_impedance: {range: 0.98}\n" : "");
    const auto wheels =
        std::ranges::count_if(legs_, [](const Leg& leg) { return leg.wheel.has_value(); });
    draft_.found.insert(
        draft_.found.begin(),
        {absl::StrFormat("the base %s, %.3g kg in all, with %d joints to drive",
                         robot_.Names(mjOBJ_BODY, {robot_.root()})[0],
                         model_.body_subtreemass[robot_.root()], driven_.size()),
         absl::StrFormat("%d legs of %.2f m, with the %s %s", legs_.size(), length_m_,
                         wheels > 0 ? "wheels" : "feet", absl::StrJoin(feet_, ", ")),
         absl::StrFormat("a standing pose %s, with the base %.2f m high before it sags",
                         stance_.is_keyframe ? "in the model's keyframe" : "by bending the legs",
                         draft_.height_m)});
    return std::move(draft_);
  }

 private:
  [[nodiscard]] bool is_biped() const { return legs_.size() == 2; }

  [[nodiscard]] bool IsAnkle(int joint) const {
    return is_biped() && robot_.Anchor(joint)[2] < SoleHeight() + 0.2 * length_m_;
  }

  // The two legs of a biped, the left one first.
  [[nodiscard]] std::pair<const Leg&, const Leg&> Sides() const {
    const bool is_left_first = sim::CentreOf(robot_.data(), legs_[0].foot)[1] >
                               sim::CentreOf(robot_.data(), legs_[1].foot)[1];
    return {legs_[is_left_first ? 0 : 1], legs_[is_left_first ? 1 : 0]};
  }

  void MirrorLegs() {
    const auto [left, right] = Sides();
    const auto names_of = [this](const Leg& leg) {
      std::vector<std::string> names = robot_.Names(mjOBJ_JOINT, leg.motors);
      names.push_back(feet_[&leg - legs_.data()]);
      return names;
    };
    AddSymmetry(names_of(left), names_of(right), tuning_, draft_);
  }

  // The links pass through one another, so a biped needs a reason not to cross its legs.
  [[nodiscard]] std::string BipedRewards() const {
    const auto [left, right] = Sides();
    const std::vector<std::string> feet = robot_.Names(mjOBJ_GEOM, {left.foot[0], right.foot[0]});
    const double width_m = robot_.data().geom_xpos[3 * left.foot[0] + 1] -
                           robot_.data().geom_xpos[3 * right.foot[0] + 1];
    std::string text =
        absl::StrCat("  high_steps: {value: \"sum(max(foot_height - ",
                     ShortNumber(1.6 * reference_.step_share * length_m_), ", 0))\"}\n");
    if (absl::StrContains(feet[0] + feet[1], '\'')) return text;
    return absl::StrCat(
        text,
        "  crossed_feet:\n    type: expression\n    mirror: same\n    weight: -2\n    value: ",
        Name(absl::StrCat("max(0.6 - unrotate(base_quat, position('", feet[0], "') - position('",
                          feet[1], "')).y / ", ShortNumber(std::max(width_m, 0.1 * length_m_)),
                          ", 0)")),
        "\n");
  }

  [[nodiscard]] double SoleHeight() const {
    return sim::LowestPoint(model_, robot_.data(), legs_[0].foot);
  }

  // The radius in m of the wheel that `joint` turns, or 0 if it turns none.
  [[nodiscard]] double WheelRadius(int joint) const {
    for (const Leg& leg : legs_) {
      if (leg.wheel && leg.wheel->joint == joint) return leg.wheel->radius_m;
    }
    return 0;
  }

  // Scales the reference's gains to this robot. A joint gets lower gains if it is an ankle, if its
  // motor is weaker than the leg's first motor, or if its inertia is too small for the timestep.
  [[nodiscard]] ServoGuess GuessServo(int joint) const {
    const int dof = model_.jnt_dofadr[joint];
    const double limit = robot_.drives().TorqueLimit(joint);
    const double hip_limit = robot_.drives().TorqueLimit(legs_[0].motors[0]);
    double share = std::isfinite(hip_limit) ? std::clamp(limit / hip_limit, 0.25, 1.0) : 1;
    if (IsAnkle(joint)) share = kAnkleShare;
    const double scale = share * torque_scale_ * tuning_.stiffness;
    ServoGuess guess{.kp = reference_.kp * scale,
                     .kd = reference_.kd * scale * time_scale_,
                     .torque_limit = reference_.torque_limit * torque_scale_,
                     .speed_limit = kJointSpeedRadS / time_scale_};
    if (const double radius = WheelRadius(joint); radius > 0) {
      guess = {.kd = 0.6 * load_n_ * radius * radius / kRimSpeedMS,
               .torque_limit = 2 * load_n_ * radius,
               .speed_limit = kFastestRimMS / radius};
    }
    // Twice the armature that this timestep needs for stability, however light the links are.
    guess.armature =
        std::max(0.01 * scale, kTimestepS * (1.2 * guess.kd + model_.dof_damping[dof]));
    if (std::ranges::count(driven_, joint) == 0)
      return {.armature = guess.armature,
              .torque_limit = guess.torque_limit,
              .speed_limit = guess.speed_limit};
    const double inertia =
        1 / model_.dof_invweight0[dof] + (model_.dof_armature[dof] > 0 ? 0 : guess.armature);
    guess.kd = std::min(guess.kd, 0.7 * inertia / kTimestepS);
    guess.kp = std::min(guess.kp, inertia / kTimestepS / kTimestepS);
    return guess;
  }

  [[nodiscard]] std::string Feet() const {
    if (std::ranges::all_of(legs_, [](const Leg& leg) { return leg.foot.size() == 1; }))
      return absl::StrCat(" ", List(feet_), "\n");
    std::string text = "\n";
    for (size_t i = 0; i < legs_.size(); ++i)
      absl::StrAppend(&text, "    ", Name(feet_[i]), ": ",
                      List(robot_.Names(mjOBJ_GEOM, legs_[i].foot)), "\n");
    return text;
  }

  void AddRobot() {
    const std::vector<int> joints = robot_.WithHeld(driven_);
    draft_.robot =
        absl::StrCat(robot_.was_set_free() ? "  floating: true\n" : "", SelfCollisionKey(robot_),
                     tuning_.cannot_hold_pose || is_biped()
                         ? "  balances: true  # the robot cannot stand by holding a pose\n"
                         : "",
                     joints.size() > driven_.size()
                         ? "  # The joints that are not listed hold their default pose.\n"
                         : "",
                     "  joints: ", List(names_), "\n  feet:", Feet());
    std::vector<ServoGuess> guesses(joints.size());
    std::ranges::transform(joints, guesses.begin(),
                           [this](int joint) { return GuessServo(joint); });
    AddServos(robot_, joints, guesses, draft_);
    if (tuning_.cannot_hold_pose && !is_biped())
      draft_.found.emplace_back(
          "no gains that hold the pose, so the robot has to balance and gets no soft start; check "
          "robot.default_pose and robot.torque_limit");
    if (std::ranges::any_of(driven_, [this](int joint) {
          return model_.dof_damping[model_.jnt_dofadr[joint]] > 0;
        }))
      return;
    std::vector<double> damping(guesses.size());
    std::ranges::transform(guesses, damping.begin(),
                           [](const ServoGuess& guess) { return 0.2 * guess.kd; });
    draft_.robot += RobotKey("joint_damping", robot_.Names(mjOBJ_JOINT, joints), damping,
                             "A guess: the model has none.");
  }

  void AddControl() {
    std::vector<int> wheels;
    std::vector<double> scales;
    for (const int joint : driven_) {
      const double radius = WheelRadius(joint);
      if (radius > 0) wheels.push_back(joint);
      scales.push_back(radius > 0 ? kRimSpeedMS / radius : kActionScale);
    }
    absl::StrAppend(&draft_.rest,
                    "\ncontrol:\n  velocity_joints: ", List(robot_.Names(mjOBJ_JOINT, wheels)),
                    "\n  action_scale: ", ByName(names_, scales), "\n");
  }

  // Each leg's gait phase. Neighbouring legs alternate, both along a side and across the body. That
  // gives a walk for two legs, a trot for four and a tripod gait for six.
  [[nodiscard]] std::vector<double> Phases() const {
    const double middle = robot_.data().xpos[3 * robot_.root() + 1];
    std::vector<double> phases;
    for (const Leg& leg : legs_) {
      const sim::Vector3 own = sim::CentreOf(robot_.data(), leg.foot);
      const auto ahead = std::ranges::count_if(legs_, [&](const Leg& other) {
        const sim::Vector3 foot = sim::CentreOf(robot_.data(), other.foot);
        return (foot[1] > middle) == (own[1] > middle) && foot[0] > own[0];
      });
      phases.push_back((ahead + (own[1] > middle ? 0 : 1)) % 2 == 0 ? 0 : 0.5);
    }
    return phases;
  }

  // Each joint's weight in the pose reward. Joints that produce the stride get a low weight, so
  // that they can move farther. With more than two legs, that includes joints about z.
  [[nodiscard]] std::vector<double> PoseWeights() const {
    std::vector<double> weights;
    for (const int joint : driven_) {
      const double* axis = robot_.Axis(joint);
      const bool strides = legs_.size() > 2 ? std::abs(axis[0]) < 0.7 : std::abs(axis[1]) > 0.7;
      weights.push_back(WheelRadius(joint) > 0 ? kUnstated
                                               : (strides ? (is_biped() ? 0.05 : 0.2) : 1));
    }
    return weights;
  }

  [[nodiscard]] std::string Geoms(const std::vector<int>& ids) const {
    return ids.empty() ? " null\n"
                       : absl::StrCat("\n    geoms: ", List(robot_.Names(mjOBJ_GEOM, ids)), "\n");
  }

  void AddRewards() {
    // A geom that reaches as low as a foot counts as part of it, so its contacts are not penalized.
    const double sole = SoleHeight() + 0.1 * length_m_;
    std::vector<int> links = sim::ShapesBelow(model_, robot_.root());
    std::erase_if(links, [&](int geom) {
      return model_.body_weldid[model_.geom_bodyid[geom]] == robot_.root() ||
             sim::LowestPoint(model_, robot_.data(), geom) < sole;
    });
    absl::StrAppend(
        &draft_.rest,
        is_biped()
            ? ""
            : "\nbudget: {samples: 4_000_000}  # an untuned robot can take 2 M samples to find its "
              "gait\n",
        "\nobservations:\n  actor:\n    clock: {frequency_hz: &strides_per_s ",
        ShortNumber(reference_.strides_per_s / time_scale_), "}\n",
        "\nrewards:\n  gait_contact:\n    frequency_hz: *strides_per_s\n    phases: &phases ",
        ByName(feet_, Phases()),
        "\n  gait_clearance: {height_m: ", ShortNumber(reference_.step_share * length_m_),
        ", frequency_hz: *strides_per_s, phases: *phases}\n",
        is_biped() ? "  gait_load: {frequency_hz: *strides_per_s, phases: *phases}\n" : "",
        "  torque: {weight: ",
        ShortNumber(reference_.torque_weight / (torque_scale_ * torque_scale_)),
        "}\n  pose:\n    joint_weights: ", ByName(names_, PoseWeights()),
        "\n  contact:", Geoms(links), is_biped() ? BipedRewards() : "",
        "\nterminations:\n  trunk_on_ground:", Geoms(sim::ShapesFixedTo(model_, robot_.root())));
    if (is_biped())
      absl::StrAppend(&draft_.rest, "  collapsed: {type: expression, value: base_height < ",
                      ShortNumber(0.6 * draft_.height_m), "}\n");
  }

  const Anatomy& robot_;
  const mjModel& model_;
  const Stance& stance_;
  const std::vector<Leg>& legs_;
  const Tuning& tuning_;
  const Reference& reference_;
  double length_m_;
  // The share of the robot's weight that each leg carries.
  double load_n_;
  // The robot's joint torques and gait period, as multiples of the reference's.
  double torque_scale_;
  double time_scale_;
  std::vector<int> driven_;
  std::vector<std::string> names_;
  std::vector<std::string> feet_;
  Draft draft_;
};

}  // namespace

absl::StatusOr<Drafter> WalkerDrafter(const Anatomy& robot) {
  ABSL_ASSIGN_OR_RETURN(const Stance stance, StandUp(robot));
  return
      [&robot, stance](const Tuning& tuning) { return WalkerDraft(robot, stance, tuning).Write(); };
}

}  // namespace landfall::init
