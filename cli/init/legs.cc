#include "cli/init/legs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/init/facing.h"
#include "sim/model/geometry.h"
#include "sim/model/wheels.h"

namespace landfall::init {
namespace {

using sim::Vector3;

// A leg with more motors than this can also turn its foot, and so has a sole and an ankle.
constexpr size_t kMostPointFootMotors = 4;

Vector3 CentreOf(const Anatomy& robot, const Leg& leg) {
  if (!leg.wheel) return sim::CentreOf(robot.data(), leg.foot);
  const double* hub = robot.Anchor(leg.wheel->joint);
  return {hub[0], hub[1], hub[2]};
}

double SoleOf(const Anatomy& robot, const Leg& leg) {
  return sim::LowestPoint(robot.model(), robot.data(), leg.foot);
}

bool Moves(const Anatomy& robot, int joint, const Leg& leg) {
  if (std::ranges::count(leg.chain, joint) > 0) return true;
  if (!robot.has_loops() || (leg.wheel && leg.wheel->joint == joint)) return false;
  const std::vector<double> pose(robot.data().qpos, robot.data().qpos + robot.model().nq);
  const Vector3 before = CentreOf(robot, leg);
  robot.Position(joint) += 0.01;
  robot.Update();
  const bool moves = mju_dist3(before.data(), CentreOf(robot, leg).data()) > 1e-5;
  std::ranges::copy(pose, robot.data().qpos);
  robot.Update();
  return moves;
}

// Finds every limb with two or more motors. Until GatherFoot runs, a limb's foot is the geom
// farthest from its last joint.
std::vector<Leg> FindLimbs(const Anatomy& robot) {
  std::vector<Leg> limbs;
  for (const int body : robot.LeafBodies()) {
    Leg limb{.chain = robot.JointsTo(body),
             .foot = sim::ShapesFixedTo(robot.model(), body),
             .body = body};
    if (limb.foot.empty() || limb.chain.size() < 2) continue;
    const int last = limb.chain.back();
    if (const std::optional<double> radius = sim::WheelRadius(robot.model(), robot.data(), last)) {
      limb.wheel = {last, *radius};
      limb.chain.pop_back();
    } else {
      limb.foot = {std::ranges::max(limb.foot, {}, [&](ptrdiff_t geom) {
        return mju_dist3(&robot.data().geom_xpos[3 * geom], robot.Anchor(last));
      })};
    }
    std::ranges::copy_if(robot.motors(), std::back_inserter(limb.motors),
                         [&](int joint) { return Moves(robot, joint, limb); });
    if (limb.motors.size() + (limb.wheel ? 1 : 0) >= 2 && !limb.motors.empty())
      limbs.push_back(std::move(limb));
  }
  return limbs;
}

// A straight leg is singular, so bend its knee before solving the inverse kinematics. A knee that
// can bend either way points backwards, or forwards if the leg has an ankle.
void BendKnee(const Anatomy& robot, const Leg& leg) {
  const bool has_ankle = leg.motors.size() > kMostPointFootMotors;
  const double middle = (robot.Anchor(leg.chain[0])[2] + CentreOf(robot, leg)[2]) / 2;
  const int knee =
      !has_ankle ? leg.motors.back() : std::ranges::min(leg.motors, {}, [&](int joint) {
        return std::abs(robot.Anchor(joint)[2] - middle) +
               (std::abs(robot.Axis(joint)[1]) < 0.7 ? 1e3 : 0);
      });
  if (std::abs(robot.Position(knee)) >= 0.1) return;
  const auto [low, high] = robot.Range(knee);
  const double usual = (has_ankle ? 1 : -1) * robot.Axis(knee)[1];
  const double way = std::abs(low + high) > 0.5 * (high - low) ? low + high : usual;
  robot.Position(knee) = std::clamp(std::copysign(0.8, way), low, high);
}

// Raises the foot and keeps a sole level, by damped least squares within the joints' ranges. The
// Jacobian comes from finite differences, which also work for closed linkages.
void RaiseFoot(const Anatomy& robot, const Leg& leg, double rise_m) {
  constexpr double kStep = 1e-4;
  const double length = LengthOf(robot, leg);
  Vector3 goal = CentreOf(robot, leg);
  goal[2] += rise_m;
  const double* orientation = &robot.data().xquat[ptrdiff_t{4} * leg.body];
  const std::array<double, 4> level = {orientation[0], orientation[1], orientation[2],
                                       orientation[3]};
  const auto pose_error = [&] {
    robot.Update();
    std::array<double, 6> error{};
    mju_sub3(error.data(), goal.data(), CentreOf(robot, leg).data());
    mju_scl3(error.data(), error.data(), 1 / length);
    if (leg.motors.size() > kMostPointFootMotors && !leg.wheel)
      mju_subQuat(&error[3], level.data(), orientation);
    return error;
  };
  BendKnee(robot, leg);
  const auto count = static_cast<int>(leg.motors.size());
  std::vector<double> jacobian(leg.motors.size() * 6);
  std::vector<double> normal(leg.motors.size() * count);
  std::vector<double> change(count);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const std::array<double, 6> error = pose_error();
    for (ptrdiff_t i = 0; i < count; ++i) {
      robot.Position(leg.motors[i]) += kStep;
      mju_sub(&jacobian[6 * i], error.data(), pose_error().data(), 6);
      robot.Position(leg.motors[i]) -= kStep;
    }
    mju_scl(jacobian.data(), jacobian.data(), 1 / kStep, 6 * count);
    mju_mulMatMatT(normal.data(), jacobian.data(), jacobian.data(), count, 6, count);
    for (ptrdiff_t i = 0; i < count; ++i) normal[i * count + i] += 0.02;
    mju_cholFactor(normal.data(), count, 0);
    mju_mulMatVec(change.data(), jacobian.data(), error.data(), count, 6);
    mju_cholSolve(change.data(), normal.data(), change.data(), count);
    for (int i = 0; i < count; ++i) {
      const auto [low, high] = robot.Range(leg.motors[i]);
      robot.Position(leg.motors[i]) =
          std::clamp(robot.Position(leg.motors[i]) + 0.5 * change[i], low, high);
    }
  }
  robot.Update();
}

// Keeps only the limbs that reach about as low as the lowest one.
void KeepLowest(const Anatomy& robot, std::vector<Leg>& limbs) {
  if (limbs.empty()) return;
  const Leg lowest =
      std::ranges::min(limbs, {}, [&](const Leg& leg) { return SoleOf(robot, leg); });
  const double level = SoleOf(robot, lowest) + 0.25 * LengthOf(robot, lowest);
  std::erase_if(limbs, [&](const Leg& limb) { return SoleOf(robot, limb) > level; });
}

// A joint that carries every leg is a waist, as in a humanoid whose base is its chest.
void LeaveOutWaist(const Anatomy& robot, std::vector<Leg>& limbs) {
  std::vector<Leg> legs = limbs;
  KeepLowest(robot, legs);
  const auto is_waist = [&legs](int joint) {
    return std::ranges::all_of(
        legs, [joint](const Leg& leg) { return std::ranges::count(leg.chain, joint) > 0; });
  };
  for (Leg& limb : limbs) {
    if (std::ranges::all_of(limb.chain, is_waist) || std::ranges::all_of(limb.motors, is_waist))
      continue;
    std::erase_if(limb.chain, is_waist);
    std::erase_if(limb.motors, is_waist);
  }
}

// Finds a standing pose. A joint that starts outside its range moves to the middle of the range. A
// leg that hangs straight in the model's own pose bends until its foot is higher by a share of its
// length.
void Crouch(const Anatomy& robot, std::vector<Leg>& limbs) {
  const std::vector<double> own(robot.data().qpos, robot.data().qpos + robot.model().nq);
  for (const int joint : robot.motors()) {
    const mjtNum* range = &robot.model().jnt_range[ptrdiff_t{2} * joint];
    double& position = robot.Position(joint);
    if (robot.model().jnt_limited[joint] && (position < range[0] || position > range[1]))
      position = (range[0] + range[1]) / 2;
  }
  const std::vector<double> within(robot.data().qpos, robot.data().qpos + robot.model().nq);
  std::vector<double> standing = within;
  std::vector<Leg> hanging = limbs;
  std::erase_if(hanging, [&](const Leg& leg) {
    return robot.Anchor(leg.chain[0])[2] - CentreOf(robot, leg)[2] <= 0.8 * LengthOf(robot, leg);
  });
  KeepLowest(robot, hanging);
  for (const Leg& leg : hanging) {
    const bool is_upright = hanging.size() <= 2 || leg.motors.size() > kMostPointFootMotors;
    // The foot's goal is measured in the model's own pose, but the search starts within the ranges.
    std::ranges::copy(own, robot.data().qpos);
    robot.Update();
    std::ranges::copy(within, robot.data().qpos);
    RaiseFoot(robot, leg, (is_upright ? 0.05 : 0.28) * LengthOf(robot, leg));
    for (const int joint : leg.motors)
      standing[robot.model().jnt_qposadr[joint]] = std::round(1000 * robot.Position(joint)) / 1000;
  }
  std::ranges::copy(standing, robot.data().qpos);
  robot.Update();
}

// A sole may be several shapes: those of the last link that reach as low as its lowest.
void GatherFoot(const Anatomy& robot, Leg& leg) {
  if (leg.wheel) return;
  const double tolerance = 0.02 * LengthOf(robot, leg);
  leg.foot = sim::ShapesFixedTo(robot.model(), leg.body);
  const double level = SoleOf(robot, leg) + tolerance;
  std::erase_if(leg.foot, [&](int geom) {
    return sim::LowestPoint(robot.model(), robot.data(), geom) > level;
  });
}

}  // namespace

// With three or more joints, the first is skipped, because it only swings the leg sideways.
double LengthOf(const Anatomy& robot, const Leg& leg) {
  const Vector3 foot = CentreOf(robot, leg);
  double length = 0;
  for (size_t i = leg.chain.size() > 2 ? 1 : 0; i < leg.chain.size(); ++i) {
    length += mju_dist3(robot.Anchor(leg.chain[i]),
                        i + 1 < leg.chain.size() ? robot.Anchor(leg.chain[i + 1]) : foot.data());
  }
  return std::max(0.01, length);
}

absl::StatusOr<Stance> StandUp(const Anatomy& robot) {
  const mjModel& model = robot.model();
  const int free_joint = sim::FreeJointAtRoot(model, robot.root());
  if (free_joint < 0)
    return absl::InvalidArgumentError(
        "the robot's base is attached to the world by joints, but --task walk needs a free base");
  mju_unit4(&robot.Position(free_joint) + 3);
  robot.Update();
  Stance stance{.legs = FindLimbs(robot), .is_keyframe = robot.TakeKeyframe()};
  LeaveOutWaist(robot, stance.legs);
  std::vector<Limb> limbs;
  limbs.reserve(stance.legs.size());
  for (const Leg& leg : stance.legs) limbs.push_back({leg.chain, CentreOf(robot, leg)});
  ABSL_RETURN_IF_ERROR(CheckUp(robot, limbs));
  if (!stance.is_keyframe) Crouch(robot, stance.legs);
  KeepLowest(robot, stance.legs);
  if (stance.legs.size() < 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("--task walk needs 2 or more legs, but the robot has ", stance.legs.size(),
                     ". A leg has two or more motors, and ends in a collision shape that is as low "
                     "as the other feet",
                     ". For an arm, give --task reach, and for a wheeled base --task navigate"));
  }
  limbs.clear();
  for (Leg& leg : stance.legs) {
    GatherFoot(robot, leg);
    limbs.push_back({leg.chain, CentreOf(robot, leg)});
  }
  ABSL_RETURN_IF_ERROR(CheckForward(robot, limbs));
  return stance;
}

}  // namespace landfall::init
