#include "cli/init/arm.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/init/overlaps.h"
#include "cli/init/servos.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "policy/controller/controller_spec.h"
#include "sim/model/geometry.h"
#include "sim/model/servo_specs.h"
#include "sim/model/tool.h"

namespace landfall::init {
namespace {

struct Arm {
  std::vector<int> joints;
  sim::Frame tool;
  double reach_m = 0;
  BodyPairs overlaps;
};

// The last moving body before the longest chain branches into fingers.
int FindWrist(const Anatomy& robot) {
  const mjModel& model = robot.model();
  const std::vector<int> ends = robot.LeafBodies();
  const int tip =
      std::ranges::max(ends, {}, [&robot](int body) { return robot.JointsTo(body).size(); });
  int wrist = tip;
  for (int other : ends) {
    int fork = tip;
    while (fork != other)
      (fork > other ? fork : other) = model.body_parentid[std::max(fork, other)];
    fork = model.body_weldid[fork];
    if (fork < wrist && robot.JointsTo(fork).size() >= 4) wrist = fork;
  }
  // A gripper with one moving jaw has no branch, so only its joint's name identifies it.
  const std::string name =
      absl::AsciiStrToLower(robot.Names(mjOBJ_JOINT, {robot.JointsTo(wrist).back()})[0]);
  const bool is_jaw = absl::StrContains(name, "grip") || absl::StrContains(name, "jaw") ||
                      absl::StrContains(name, "finger");
  return is_jaw && robot.JointsTo(wrist).size() > 3 ? model.body_weldid[model.body_parentid[wrist]]
                                                    : wrist;
}

// The named site on the wrist that is farthest from the wrist's joint. If the wrist has no named
// site, its named bodies are the candidates.
std::optional<sim::Frame> FindTool(const Anatomy& robot, int wrist) {
  const mjModel& model = robot.model();
  const double* anchor = &robot.data().xanchor[ptrdiff_t{3} * model.body_jntadr[wrist]];
  for (const auto& [type, count] :
       {std::pair(mjOBJ_SITE, model.nsite), std::pair(mjOBJ_XBODY, model.nbody)}) {
    std::vector<sim::Frame> frames;
    for (int id = 0; id < count; ++id) {
      const sim::Frame frame{type, id};
      if (model.body_weldid[frame.Body(model)] == wrist && mj_id2name(&model, type, id) != nullptr)
        frames.push_back(frame);
    }
    if (frames.empty()) continue;
    return std::ranges::max(frames, {}, [&](sim::Frame frame) {
      return mju_dist3(frame.PoseIn(robot.data()).position.data(), anchor);
    });
  }
  return std::nullopt;
}

absl::StatusOr<Arm> FindArm(const Anatomy& robot) {
  const mjModel& model = robot.model();
  const int root_joint = model.body_jntadr[robot.root()];
  if (root_joint >= 0 && model.jnt_type[root_joint] == mjJNT_FREE)
    return absl::InvalidArgumentError(
        "the robot's base is free, but --task reach needs a fixed base");
  const int wrist = FindWrist(robot);
  const std::optional<sim::Frame> tool = FindTool(robot, wrist);
  if (!tool)
    return absl::InvalidArgumentError(
        "the arm's last link has no named site or body to use as the tool; add a named site to it");
  Arm arm{robot.JointsTo(wrist), *tool};
  for (int joint = 0; joint < model.njnt; ++joint) {
    if (robot.HasMotor(joint) || !sim::IsCarriedBy(model, wrist, model.jnt_bodyid[joint])) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the arm's longest chain includes the joint ", Quoted(robot.Names(mjOBJ_JOINT, {joint})[0]),
        ", which has no motor of its own, but --task reach needs a motor on every joint up to the "
        "tool; write a task with joint targets and no robot.tool"));
  }
  if (arm.joints.size() < 2 || arm.joints.size() > policy::kLongestChain) {
    return absl::InvalidArgumentError(
        absl::StrCat("the robot's longest chain has ", arm.joints.size(),
                     " motors, but --task reach needs 2 to ", policy::kLongestChain));
  }
  sim::Vector3 point = tool->PoseIn(robot.data()).position;
  for (size_t i = arm.joints.size(); i-- > 0;) {
    const double* anchor = &robot.data().xanchor[ptrdiff_t{3} * arm.joints[i]];
    arm.reach_m += mju_dist3(point.data(), anchor);
    mju_copy3(point.data(), anchor);
  }
  arm.reach_m = std::max(arm.reach_m, 0.01);
  return arm;
}

// Scores the current pose; higher is better. The score is the Jacobian's smallest singular value,
// less penalties for joints near their limits and for the tool's distance from a point in front of
// the arm.
double PoseScore(const Anatomy& robot, const Arm& arm) {
  const mjModel& model = robot.model();
  const sim::Vector3 tool = arm.tool.PoseIn(robot.data()).position;
  const std::vector<double> jacobian =
      robot.Jacobian(tool.data(), arm.tool.Body(model), arm.joints);
  std::array<double, 9> spread{};
  mju_mulMatMatT(spread.data(), jacobian.data(), jacobian.data(), 3,
                 static_cast<int>(arm.joints.size()), 3);
  sim::Vector3 squares{};
  std::array<double, 9> axes{};
  std::array<double, 4> turn{};
  mju_eig3(squares.data(), axes.data(), turn.data(), spread.data());
  double score = std::sqrt(std::max(0.0, squares[2])) / arm.reach_m;
  for (const int joint : arm.joints) {
    const auto [low, high] = robot.Range(joint);
    const double room = std::min(robot.Position(joint) - low, high - robot.Position(joint));
    if (model.jnt_limited[joint])
      score -= 0.2 * std::max(0.0, 1 - room / std::min(1.0, (high - low) / 2));
  }
  const double* shoulder = &robot.data().xanchor[ptrdiff_t{3} * arm.joints[0]];
  const sim::Vector3 front = {shoulder[0] + 0.4 * arm.reach_m, shoulder[1],
                              shoulder[2] + 0.35 * arm.reach_m};
  return score - mju_dist3(tool.data(), front.data()) / arm.reach_m;
}

// A penalty that grows with the share of nearby poses that collide. It samples at two distances,
// because episodes start near this pose and end farther from it.
double CollisionPenalty(const Anatomy& robot, const Arm& arm) {
  constexpr int kPoses = 24;
  if (robot.Collides(arm.overlaps)) return 100;
  const std::vector<double> centre(robot.data().qpos, robot.data().qpos + robot.model().nq);
  Random random(2);
  double share = 0;
  for (int i = 0; i < kPoses; ++i) {
    const double spread = i % 2 == 0 ? 0.3 : 0.7;
    for (const int joint : arm.joints) {
      robot.Position(joint) += random.Uniform(-spread, spread);
    }
    robot.Update();
    if (robot.Collides(arm.overlaps)) share += 1 / (spread * kPoses);
    std::ranges::copy(centre, robot.data().qpos);
  }
  return share;
}

// Finds the best-scoring pose by random search: first over the whole range, then near the best.
void FindPose(const Anatomy& robot, const Arm& arm) {
  constexpr int kTries = 3000;
  constexpr double kFromSeamRad = 1;
  Random random(1);
  std::vector<double> best(arm.joints.size());
  double best_score = -std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const double spread = attempt < kTries / 2 ? 2 * std::numbers::pi : 0.3;
    for (size_t i = 0; i < best.size(); ++i) {
      auto [low, high] = robot.Range(arm.joints[i]);
      // Search only the middle turn of a longer range, since further turns repeat the same poses.
      // An endless joint also stays away from half a turn, where its encoder may wrap.
      const double half_width =
          std::numbers::pi - (robot.model().jnt_limited[arm.joints[i]] ? 0 : kFromSeamRad);
      const double excess = std::max(0.0, (high - low) / 2 - half_width);
      low += excess;
      high -= excess;
      robot.Position(arm.joints[i]) = random.Uniform(std::clamp(best[i] - spread, low, high),
                                                     std::clamp(best[i] + spread, low, high));
    }
    robot.Update();
    double score = PoseScore(robot, arm);
    if (score > best_score) score -= CollisionPenalty(robot, arm);
    if (score <= best_score) continue;
    best_score = score;
    for (size_t i = 0; i < best.size(); ++i) best[i] = robot.Position(arm.joints[i]);
  }
  for (size_t i = 0; i < best.size(); ++i)
    robot.Position(arm.joints[i]) = std::round(1000 * best[i]) / 1000;
  robot.Update();
}

// An estimate of the joint's worst gravity load, in N m or N: the weight of all that it carries,
// placed at the tool.
double WorstLoad(const Anatomy& robot, const Arm& arm, int joint) {
  const mjModel& model = robot.model();
  const double weight_n = 9.81 * model.body_subtreemass[model.jnt_bodyid[joint]];
  if (model.jnt_type[joint] == mjJNT_SLIDE) return weight_n;
  return weight_n *
         std::max(0.2 * arm.reach_m,
                  mju_dist3(robot.Anchor(joint), arm.tool.PoseIn(robot.data()).position.data()));
}

// Scales each joint's gains with its inertia, for a natural frequency of about 20 rad/s and a
// damping ratio of 0.7.
void AddArmServos(const Anatomy& robot, const Arm& arm, const Tuning& tuning, Draft& draft) {
  const mjModel& model = robot.model();
  const std::vector<int> joints = robot.WithHeld(arm.joints);
  const std::vector<std::string> names = robot.Names(mjOBJ_JOINT, joints);
  double heaviest = 0;
  for (const int joint : arm.joints) heaviest = std::max(heaviest, robot.Inertia(joint));
  std::vector<ServoGuess> guesses;
  std::vector<double> acceleration;
  for (size_t i = 0; i < joints.size(); ++i) {
    const int joint = joints[i];
    const int dof = model.jnt_dofadr[joint];
    // This much armature keeps the integration stable in every pose.
    const double armature =
        std::max({0.15 * robot.Inertia(joint), 0.02 * heaviest, 0.01 * model.dof_damping[dof]});
    const double inertia = robot.Inertia(joint) + (model.dof_armature[dof] > 0 ? 0 : armature);
    guesses.push_back({.kp = 400 * inertia * tuning.stiffness,
                       .kd = 28 * inertia * std::sqrt(tuning.stiffness),
                       .armature = armature,
                       .torque_limit = 2 * WorstLoad(robot, arm, joint) + 35 * inertia,
                       .speed_limit = 2});
    acceleration.push_back(
        std::isfinite(sim::StatedLimit(model, sim::kAccelerationLimitPrefix, names[i]))
            ? kUnstated
            : std::min(10.0, 0.3 * robot.drives().TorqueLimit(joint) / inertia));
  }
  AddServos(robot, joints, guesses, draft);
  draft.robot +=
      RobotKey("acceleration_limit", names, acceleration, "A guess, since the model has none.");
  // A model with its own servos and no gravity compensation stays that way if it holds its pose.
  // A model with passive compensation keeps it if its motors cannot bear the links' weight.
  const bool is_as_in_model = robot.is_weightless()
                                  ? tuning.cannot_hold_pose
                                  : !draft.derives_gains && !tuning.cannot_hold_pose;
  draft.robot += is_as_in_model ? "  gravity_compensation: false  # as in the model\n"
                                : "  gravity_compensation: true  # set it to false unless the "
                                  "robot's own controller adds the links' weight\n";
}

// Half opens the fingers, which would collide if they were shut.
void OpenFingers(const Anatomy& robot, const Arm& arm) {
  for (const int joint : robot.motors()) {
    const auto [low, high] = robot.Range(joint);
    if (std::ranges::count(arm.joints, joint) == 0 &&
        (robot.Position(joint) < low || robot.Position(joint) > high))
      robot.Position(joint) = (low + high) / 2;
  }
}

// Returns false if the model has no keyframe.
bool TakeKeyframeWithinStops(const Anatomy& robot, const Arm& arm) {
  if (!robot.TakeKeyframe()) return false;
  // An episode ends when a joint passes its stop.
  for (const int joint : arm.joints) {
    const auto [low, high] = robot.Range(joint);
    if (robot.model().jnt_limited[joint])
      robot.Position(joint) = std::clamp(robot.Position(joint), low, high);
  }
  robot.Update();
  return true;
}

}  // namespace

absl::StatusOr<Drafter> ArmDrafter(const Anatomy& robot) {
  ABSL_ASSIGN_OR_RETURN(Arm arm, FindArm(robot));
  OpenFingers(robot, arm);
  // The keyframe may set the fingers too, so it is taken before the overlaps are sought.
  const bool is_posed = TakeKeyframeWithinStops(robot, arm);
  arm.overlaps = LastingOverlaps(robot, arm.joints);
  const bool has_keyframe = is_posed && !robot.Collides(arm.overlaps);
  if (!has_keyframe) FindPose(robot, arm);
  const std::string tool = mj_id2name(&robot.model(), arm.tool.type, arm.tool.id);
  Draft common;
  common.robot = absl::StrCat("  tool: ", Name(tool), "\n",
                              robot.motors().size() > arm.joints.size()
                                  ? "  # The joints that are not listed hold their default pose.\n"
                                  : "",
                              "  joints: ", List(robot.Names(mjOBJ_JOINT, arm.joints)), "\n");
  common.rest = absl::StrCat(
      "\ncontrol:\n  velocity_joints: []\n  tool_step_m: ", ShortNumber(0.02 * arm.reach_m),
      "\n  tool_damping: ", ShortNumber(0.05 * arm.reach_m), "\n",
      "\ncommands:\n  goal: {min_height_m: ", ShortNumber(0.1 * arm.reach_m), "}\n",
      "\nrandomizers:\n  actuator_gain_scale: {range: [0.85, 1.15]}\n");
  const sim::Vector3 place = arm.tool.PoseIn(robot.data()).position;
  common.found = {absl::StrFormat("an arm of %d joints and %.2f m, ending in %s", arm.joints.size(),
                                  arm.reach_m, tool),
                  absl::StrFormat("a pose %s, with the tool at %.2f, %.2f, %.2f m",
                                  has_keyframe ? "in the model's keyframe" : "by random search",
                                  place[0], place[1], place[2])};
  ExcludeContacts(robot, arm.overlaps, common);
  return [&robot, arm, common](const Tuning& tuning) {
    Draft draft = common;
    draft.task = "reach";
    AddArmServos(robot, arm, tuning, draft);
    return draft;
  };
}

}  // namespace landfall::init
