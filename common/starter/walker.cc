#include "common/starter/walker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/sim/geometry.h"

namespace landfall::starter {
namespace {

using sim::Vector3;

// The Go2's, for which tasks/walk is tuned: its legs' length, and its weight on a leg times that.
constexpr double kLegM = 0.426;
constexpr double kLegTorque = 15.9;

struct Leg {
  std::vector<int> joints;
  int foot;
};

Vector3 Centre(const Anatomy& robot, int geom) {
  Vector3 centre{};
  mju_copy3(centre.data(), &robot.data().geom_xpos[ptrdiff_t{3} * geom]);
  return centre;
}

const double* Anchor(const Anatomy& robot, int joint) {
  return &robot.data().xanchor[ptrdiff_t{3} * joint];
}

double Sole(const Anatomy& robot, const Leg& leg) {
  return sim::LowestPoint(robot.model(), robot.data(), leg.foot);
}

// From the second joint on: the first of three only swings the leg sideways.
double LengthOf(const Anatomy& robot, const Leg& leg) {
  double length = 0;
  for (size_t i = leg.joints.size() > 2 ? 1 : 0; i < leg.joints.size(); ++i) {
    const Vector3 foot = Centre(robot, leg.foot);
    length += mju_dist3(Anchor(robot, leg.joints[i]),
                        i + 1 < leg.joints.size() ? Anchor(robot, leg.joints[i + 1]) : foot.data());
  }
  return length;
}

// Every limb of two or more joints. Its foot is the shape farthest from its last joint.
std::vector<Leg> FindLimbs(const Anatomy& robot) {
  std::vector<Leg> limbs;
  for (const int body : robot.Ends()) {
    const std::vector<int> joints = robot.JointsTo(body);
    const std::vector<int> shapes = robot.ShapesOf(body);
    if (joints.size() < 2 || shapes.empty()) continue;
    limbs.push_back({joints, std::ranges::max(shapes, {}, [&](int geom) {
                       return mju_dist3(Centre(robot, geom).data(), Anchor(robot, joints.back()));
                     })});
  }
  return limbs;
}

// By damped least squares, within the joints' ranges.
void MoveFoot(const Anatomy& robot, const Leg& leg, const Vector3& goal, double length) {
  const int count = static_cast<int>(leg.joints.size());
  for (int iteration = 0; iteration < 200; ++iteration) {
    robot.Update();
    const Vector3 foot = Centre(robot, leg.foot);
    const std::vector<double> jacobian =
        robot.Jacobian(foot.data(), robot.model().geom_bodyid[leg.foot], leg.joints);
    std::array<double, 9> system{};
    mju_mulMatMatT(system.data(), jacobian.data(), jacobian.data(), 3, count, 3);
    for (size_t i = 0; i < 3; ++i) system[4 * i] += 0.05 * length * length;
    mju_cholFactor(system.data(), 3, 0);
    Vector3 pull{};
    mju_sub3(pull.data(), goal.data(), foot.data());
    mju_cholSolve(pull.data(), system.data(), pull.data(), 3);
    std::vector<double> change(count);
    mju_mulMatTVec(change.data(), jacobian.data(), pull.data(), 3, count);
    for (int i = 0; i < count; ++i) {
      const auto [low, high] = robot.Range(leg.joints[i]);
      robot.Position(leg.joints[i]) =
          std::clamp(robot.Position(leg.joints[i]) + 0.3 * change[i], low, high);
    }
  }
  robot.Update();
}

// A leg that hangs straight in the model's pose bends until its foot is higher by a share of its
// length. Any other goes to the middle of those ranges that do not hold the model's pose.
void Stand(const Anatomy& robot, const std::vector<Leg>& limbs) {
  const double crouch = limbs.size() > 2 && limbs[0].joints.size() <= 4 ? 0.28 : 0.08;
  for (const Leg& leg : limbs) {
    const double length = LengthOf(robot, leg);
    Vector3 goal = Centre(robot, leg.foot);
    const bool hangs = Anchor(robot, leg.joints[0])[2] - goal[2] > 0.8 * length;
    goal[2] += crouch * length;
    for (const int joint : leg.joints) {
      const auto [low, high] = robot.Range(joint);
      double& position = robot.Position(joint);
      if (position < low || position > high) position = (low + high) / 2;
    }
    // A knee that could bend either way starts off backwards.
    double& knee = robot.Position(leg.joints.back());
    if (hangs && std::abs(knee) < 0.1 && leg.joints.size() <= 4)
      knee = -std::copysign(0.8, robot.data().xaxis[3 * leg.joints.back() + 1]);
    if (hangs) MoveFoot(robot, leg, goal, length);
    robot.Update();
  }
}

// Neighbours along a side, and across, step in turn: a walk for two, a trot for four, tripods for
// six.
std::vector<double> PhasesOf(const Anatomy& robot, const std::vector<Leg>& legs) {
  const double middle = robot.data().xpos[3 * robot.root() + 1];
  std::vector<double> phases;
  for (const Leg& leg : legs) {
    const Vector3 own = Centre(robot, leg.foot);
    const auto ahead = std::ranges::count_if(legs, [&](const Leg& other) {
      const Vector3 foot = Centre(robot, other.foot);
      return (foot[1] > middle) == (own[1] > middle) && foot[0] > own[0];
    });
    phases.push_back((ahead + (own[1] > middle ? 0 : 1)) % 2 == 0 ? 0 : 0.5);
  }
  return phases;
}

struct Servos {
  double kp;
  double kd;
  std::vector<double> armatures;
  bool changes_armature = false;
  bool has_damping = false;
};

Servos ServosFor(const Anatomy& robot, double strength, double slowness) {
  Servos servos{25 * strength, 0.5 * strength * slowness};
  for (const int joint : robot.joints()) {
    const int dof = robot.model().jnt_dofadr[joint];
    const double own = robot.model().dof_armature[dof];
    // What a step of 5 ms needs twice over, whatever the links weigh.
    const double stable =
        0.005 * (1.2 * servos.kd + robot.model().dof_damping[dof]) + 1.25e-5 * servos.kp;
    servos.armatures.push_back(std::max({own, stable, own == 0 ? 0.01 * strength : 0}));
    servos.has_damping = servos.has_damping || robot.model().dof_damping[dof] > 0;
    servos.changes_armature = servos.changes_armature || servos.armatures.back() != own;
  }
  return servos;
}

// Whether the servos keep it level and most of its height, for 3 s on its feet.
bool Stands(const Anatomy& robot, const Servos& servos, double height) {
  const sim::ModelPtr model(mj_copyModel(nullptr, &robot.model()));
  const sim::DataPtr data(mj_makeData(model.get()));
  model->opt.timestep = 0.005;
  for (int geom = 0; geom < model->ngeom; ++geom) {
    if (model->body_rootid[model->geom_bodyid[geom]] == robot.root())
      model->geom_conaffinity[geom] = 0;
  }
  const std::vector<int>& joints = robot.joints();
  for (size_t i = 0; i < joints.size(); ++i)
    model->dof_armature[model->jnt_dofadr[joints[i]]] = servos.armatures[i];
  model->opt.disableflags |= mjDSBL_ACTUATION;
  mj_setConst(model.get(), data.get());
  mju_copy(data->qpos, robot.data().qpos, static_cast<int>(model->nq));
  mjtNum* pose = &data->qpos[model->jnt_qposadr[model->body_jntadr[robot.root()]]];
  pose[2] = height;
  for (int step = 0; step < 600; ++step) {
    for (const int joint : joints) {
      const int dof = model->jnt_dofadr[joint];
      data->qfrc_applied[dof] =
          servos.kp * (robot.Position(joint) - data->qpos[model->jnt_qposadr[joint]]) -
          servos.kd * data->qvel[dof];
    }
    mj_step(model.get(), data.get());
  }
  // The squared sine of half the tilt, for 15 degrees.
  return pose[2] > 0.7 * height && pose[4] * pose[4] + pose[5] * pose[5] < 0.017;
}

// The Go2's gains to scale, or stiffer ones if it takes those to stand.
Servos ChooseServos(const Anatomy& robot, double strength, double slowness, double height) {
  for (const double stiffer : {1.0, 1.5, 2.2, 3.3, 5.0}) {
    Servos servos = ServosFor(robot, stiffer * strength, slowness);
    if (Stands(robot, servos, height)) return servos;
  }
  return ServosFor(robot, strength, slowness);
}

std::string Contacts(const Anatomy& robot, const std::vector<Leg>& legs) {
  std::vector<int> links;
  for (int body = 1; body < robot.model().nbody; ++body) {
    if (robot.model().body_rootid[body] != robot.root() || body == robot.root()) continue;
    std::ranges::copy(robot.ShapesOf(body), std::back_inserter(links));
  }
  // What reaches as low as a foot is part of it.
  const double sole = Sole(robot, legs[0]) + 0.1 * LengthOf(robot, legs[0]);
  std::erase_if(links, [&](int geom) {
    return std::ranges::count(legs, geom, &Leg::foot) > 0 ||
           sim::LowestPoint(robot.model(), robot.data(), geom) < sole;
  });
  const auto geoms = [&robot](const std::vector<int>& ids) {
    return ids.empty() ? " null\n"
                       : absl::StrCat("\n    geoms: ", List(robot.Names(mjOBJ_GEOM, ids)), "\n");
  };
  return absl::StrCat("  contact:", geoms(links),
                      "\nterminations:\n  trunk_on_ground:", geoms(robot.ShapesOf(robot.root())));
}

}  // namespace

absl::StatusOr<Draft> DraftWalker(const Anatomy& robot) {
  const mjModel& model = robot.model();
  if (model.body_jntnum[robot.root()] != 1 ||
      model.jnt_type[model.body_jntadr[robot.root()]] != mjJNT_FREE)
    return absl::InvalidArgumentError(
        "its base is held to the world by joints, and walking needs a free one");
  std::vector<Leg> legs = FindLimbs(robot);
  const bool has_keyframe = robot.TakeKeyframe();
  if (!has_keyframe) Stand(robot, legs);
  if (!legs.empty()) {
    const Leg lowest =
        std::ranges::min(legs, {}, [&robot](const Leg& leg) { return Sole(robot, leg); });
    const double level = Sole(robot, lowest) + 0.25 * LengthOf(robot, lowest);
    std::erase_if(legs, [&](const Leg& limb) { return Sole(robot, limb) > level; });
  }
  if (legs.size() < 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("walking needs 2 or more legs, and it has ", legs.size(),
                     ". A leg has two or more joints, and ends in a collision shape that is as low "
                     "as the other feet. For an arm, give --task reach"));
  }
  std::vector<int> foot_ids(legs.size());
  std::ranges::transform(legs, foot_ids.begin(), &Leg::foot);
  const std::vector<std::string> feet = robot.Names(mjOBJ_GEOM, foot_ids);
  const std::vector<std::string> joints = robot.Names(mjOBJ_JOINT, robot.joints());
  const std::string base = robot.Names(mjOBJ_BODY, {robot.root()})[0];

  const double length = std::max(0.01, LengthOf(robot, legs[0]));
  const double mass = model.body_subtreemass[robot.root()];
  const double strength = 9.81 * mass * length / static_cast<double>(legs.size()) / kLegTorque;
  const double slowness = std::sqrt(length / kLegM);
  const double height = robot.data().xpos[3 * robot.root() + 2] - Sole(robot, legs[0]);
  const Servos servos = ChooseServos(robot, strength, slowness, height);
  std::vector<double> pose;
  std::vector<double> pose_weights;
  for (const int joint : robot.joints()) {
    pose.push_back(std::round(robot.Position(joint) * 1000) / 1000);
    const auto swings = [joint](const Leg& leg) {
      return std::ranges::count(leg.joints, joint) > 0;
    };
    // Joints that pitch a leg make the stride, and may stray farther.
    const bool strides = std::ranges::any_of(legs, swings) &&
                         std::abs(robot.data().xaxis[ptrdiff_t{3} * joint]) < 0.7;
    pose_weights.push_back(strides ? 0.2 : 1);
  }

  Draft draft;
  draft.robot =
      absl::StrCat("  floating: true\n  self_collision: false\n  joints: ", List(joints),
                   "\n  feet: ", List(feet), "\n  kp: ", Figure(servos.kp),
                   "  # N m/rad\n  kd: ", Figure(servos.kd), "\n",
                   servos.changes_armature
                       ? absl::StrCat("  # A guess at the rotors' inertia.\n  armature_kg_m2: ",
                                      ByName(joints, servos.armatures), "\n")
                       : "",
                   servos.has_damping ? ""
                                      : absl::StrCat("  joint_damping: ", Figure(0.2 * servos.kd),
                                                     "  # a guess: the model has none\n"),
                   "  default_pose: ", ByName(joints, pose), "\n");
  draft.rest = absl::StrCat(
      "\nbudget: {samples: 4_000_000}  # an untuned robot can take 2 M to find its gait\n",
      "\nobservations:\n  actor:\n    clock: {frequency_hz: &strides_per_s ", Figure(2 / slowness),
      "}\n", "\nrewards:\n  gait_contact:\n    frequency_hz: *strides_per_s\n    phases: &phases ",
      ByName(feet, PhasesOf(robot, legs)), "\n  gait_clearance: {height_m: ", Figure(0.14 * length),
      ", frequency_hz: *strides_per_s, phases: *phases}\n",
      "  torque: {weight: ", Figure(-2e-4 / (strength * strength)),
      "}\n  pose:\n    joint_weights: ", ByName(joints, pose_weights), "\n", Contacts(robot, legs));
  const auto has_time = [&model](ptrdiff_t geom) { return model.geom_solref[mjNREF * geom] > 0; };
  if (std::ranges::all_of(std::views::iota(0, static_cast<int>(model.ngeom)), has_time))
    draft.rest += "\nrandomizers:\n  contact_time_ms: {range: 10}  # hard feet\n";
  draft.found = {
      absl::StrFormat("the base %s, %.3g kg in all, with %d joints", base, mass, joints.size()),
      absl::StrFormat("%d legs of %.2f m, with the feet %s", legs.size(), length,
                      absl::StrJoin(feet, ", ")),
      absl::StrFormat("a standing pose %s, with the base %.2f m high before it sags",
                      has_keyframe ? "in the model's keyframe" : "by bending the legs", height)};
  return draft;
}

}  // namespace landfall::starter
