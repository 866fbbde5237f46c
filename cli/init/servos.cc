#include "cli/init/servos.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/servo_specs.h"

namespace landfall::init {
namespace {

// The joint's position, rounded to five decimals and kept within its range.
double RoundedPosition(const Anatomy& robot, int joint) {
  const double rounded = std::round(robot.Position(joint) * 1e5) / 1e5 + 0.0;
  const mjtNum* range = &robot.model().jnt_range[ptrdiff_t{2} * joint];
  return robot.model().jnt_limited[joint] ? std::clamp(rounded, range[0], range[1]) : rounded;
}

// Keeps the draft's policies from powering a robot. `kind` is "torque" or "speed".
void NoteGuessedLimit(std::string_view kind, Draft& draft) {
  if (!std::exchange(draft.guesses_limits, true)) {
    draft.robot +=
        "  limits_are_guessed: true  # no policy that is trained with this key powers a robot\n";
  }
  draft.found.push_back(
      absl::StrCat("no ", kind, " limit for some joints; replace the guesses in the file"));
}

}  // namespace

std::string SelfCollisionKey(const Anatomy& robot) {
  if (std::ranges::none_of(robot.TouchingBodies(),
                           [&robot](const auto& pair) { return robot.AreBothOwn(pair); }))
    return "";
  return "  self_collision: false  # the robot's collision shapes overlap in its default pose\n";
}

void AddServos(const Anatomy& robot, const std::vector<int>& joints,
               const std::vector<ServoGuess>& guesses, Draft& draft) {
  const mjModel& model = robot.model();
  const std::vector<std::string> names = robot.Names(mjOBJ_JOINT, joints);
  std::vector<double> pose, kp, kd, armature, torque_limit, speed_limit;
  for (size_t i = 0; i < joints.size(); ++i) {
    const ServoGuess& guess = guesses[i];
    const sim::Gains stated = robot.drives().StatedGains(joints[i]).value_or(sim::Gains());
    // A wheel has no kp, so a velocity actuator states all that it needs.
    const bool has_gains = stated.kp > 0 || (std::isnan(guess.kp) && stated.kd > 0);
    draft.derives_gains = draft.derives_gains || (!has_gains && !std::isnan(guess.kp));
    pose.push_back(RoundedPosition(robot, joints[i]));
    kp.push_back(has_gains ? kUnstated : guess.kp);
    kd.push_back(has_gains ? kUnstated : guess.kd);
    armature.push_back(model.dof_armature[model.jnt_dofadr[joints[i]]] > 0 ? kUnstated
                                                                           : guess.armature);
    torque_limit.push_back(
        std::isfinite(robot.drives().TorqueLimit(joints[i])) ? kUnstated : guess.torque_limit);
    speed_limit.push_back(std::isfinite(sim::StatedLimit(model, sim::kSpeedLimitPrefix, names[i]))
                              ? kUnstated
                              : guess.speed_limit);
  }
  std::vector<std::string> posed = names;
  for (const auto& [actuator, control] : robot.HeldControls(joints)) {
    posed.push_back(actuator);
    pose.push_back(control);
  }
  const bool has_guessed = IsAnyStated(torque_limit);
  // In a model without actuators, a joint has a motor only if robot.torque_limit names it. The
  // extra unstated entry forces a mapping by name instead of a single number.
  std::vector<std::string> limited = names;
  if (robot.drives().all().empty()) {
    limited.emplace_back();
    torque_limit.push_back(kUnstated);
  }
  absl::StrAppend(
      &draft.robot, "  default_pose: ", ByName(posed, pose, NumberText), "\n",
      RobotKey("kp", names, kp), RobotKey("kd", names, kd),
      RobotKey("armature_kg_m2", names, armature,
               "A guess at the rotors' inertia: the model has none."),
      RobotKey("torque_limit", limited, torque_limit,
               "A guess, since the model has none. Enter the motors' real limits "
               "before you trust a policy."),
      RobotKey("speed_limit", names, speed_limit, "A guess, since the model has none."));
  if (has_guessed) NoteGuessedLimit("torque", draft);
  if (IsAnyStated(speed_limit)) NoteGuessedLimit("speed", draft);
}

}  // namespace landfall::init
