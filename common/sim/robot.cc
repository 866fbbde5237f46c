#include "common/sim/robot.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"

namespace landfall::sim {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRequired = std::numeric_limits<double>::quiet_NaN();

config::KeyPath Key(const char* name) { return {"robot", name}; }

double LargestMagnitude(const mjtNum* ranges, ptrdiff_t index) {
  return std::max(std::abs(ranges[2 * index]), std::abs(ranges[2 * index + 1]));
}

// The joint's own limit, or else that of an actuator on it.
double ModelTorqueLimit(const mjModel& model, int joint) {
  if (model.jnt_actfrclimited[joint]) return LargestMagnitude(model.jnt_actfrcrange, joint);
  for (ptrdiff_t i = 0; i < model.nactuator; ++i) {
    if (model.actuator_trntype[i] != mjTRN_JOINT || model.actuator_trnid[2 * i] != joint) continue;
    const ptrdiff_t output = model.actuator_outadr[i];
    const int control = model.actuator_ctrladr[i];
    const double gear = std::abs(model.actuator_gear[6 * output]);
    if (model.actuator_forcelimited[i])
      return gear * LargestMagnitude(model.actuator_forcerange, i);
    if (model.actuator_biastype[i] == mjBIAS_NONE && model.actuator_ctrllimited[control]) {
      return gear * std::abs(model.actuator_gainprm[mjNGAIN * i]) *
             LargestMagnitude(model.actuator_ctrlrange, control);
    }
  }
  return kInfinity;
}

absl::Status FindJoints(const proto::Robot& wanted, const mjModel& model, Robot& robot) {
  const NameSet all = NameSet::Of(model, mjOBJ_JOINT);
  std::vector<std::string> names;
  std::vector<int> ids;
  for (int id = 0; id < model.njnt; ++id) {
    if (model.jnt_type[id] != mjJNT_HINGE && model.jnt_type[id] != mjJNT_SLIDE) continue;
    if (all.names()[id].starts_with(kPlayPrefix)) continue;
    names.push_back(all.names()[id]);
    ids.push_back(id);
  }
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<int> chosen,
      NameSet("hinge or slide joint", names).Select(wanted.joints(), Key("joints")));
  if (chosen.empty()) return Key("joints").Error("must name at least one joint");
  for (const int index : chosen) {
    if (names[index].empty()) {
      return Key("joints").Error("matches a joint without a name; joints are bound by name");
    }
    const int play =
        mj_name2id(&model, mjOBJ_JOINT, absl::StrCat(kPlayPrefix, names[index]).c_str());
    if (play >= 0) robot.play.emplace_back(robot.joint_count(), model.jnt_qposadr[play]);
    robot.joints.push_back({.name = names[index]});
    robot.joint_ids.push_back(ids[index]);
    robot.position_indices.push_back(model.jnt_qposadr[ids[index]]);
    robot.velocity_indices.push_back(model.jnt_dofadr[ids[index]]);
  }
  return absl::OkStatus();
}

absl::Status SetServos(const proto::Experiment& experiment, const mjModel& model, Robot& robot) {
  const proto::Robot& wanted = experiment.robot();
  const NameSet names = robot.JointNames();
  const std::vector<double> required(robot.joints.size(), kRequired);
  std::vector<double> pose;
  std::vector<double> torque;
  for (const int id : robot.joint_ids) {
    pose.push_back(model.qpos0[model.jnt_qposadr[id]]);
    torque.push_back(ModelTorqueLimit(model, id));
  }
  ABSL_ASSIGN_OR_RETURN(const auto kp, names.Assign(wanted.kp(), Key("kp"), {0, 1e9}, required));
  ABSL_ASSIGN_OR_RETURN(const auto kd, names.Assign(wanted.kd(), Key("kd"), {0, 1e9}, required));
  ABSL_ASSIGN_OR_RETURN(
      pose, names.Assign(wanted.default_pose(), Key("default_pose"), {-1e3, 1e3}, pose));
  ABSL_ASSIGN_OR_RETURN(torque,
                        names.Assign(wanted.torque_limit(), Key("torque_limit"), {0, 1e9}, torque));
  ABSL_ASSIGN_OR_RETURN(const auto scale,
                        names.Assign(experiment.control().action_scale(),
                                     {"control", "action_scale"}, {0, 1e3}, required));
  for (size_t i = 0; i < robot.joints.size(); ++i) {
    const ptrdiff_t id = robot.joint_ids[i];
    const double lower = model.jnt_limited[id] ? model.jnt_range[2 * id] : -kInfinity;
    const double upper = model.jnt_limited[id] ? model.jnt_range[2 * id + 1] : kInfinity;
    if (pose[i] < lower || pose[i] > upper) {
      return (Key("default_pose") / robot.joints[i].name)
          .Error(absl::StrCat("is ", NumberText(pose[i]), ", outside the joint's range of ", lower,
                              " to ", upper));
    }
    robot.joints[i] = {.name = robot.joints[i].name,
                       .kp = static_cast<float>(kp[i]),
                       .kd = static_cast<float>(kd[i]),
                       .default_position = static_cast<float>(pose[i]),
                       .action_scale = static_cast<float>(scale[i]),
                       .lower_limit = static_cast<float>(lower),
                       .upper_limit = static_cast<float>(upper),
                       .torque_limit = static_cast<float>(torque[i])};
  }
  return absl::OkStatus();
}

absl::Status SetTargetShaping(const proto::Experiment& experiment, Robot& robot) {
  using Mode = policy::JointSpec::Mode;
  const proto::ControlLoop& control = experiment.control();
  const NameSet names = robot.JointNames();
  const size_t count = robot.joints.size();
  ABSL_ASSIGN_OR_RETURN(const auto speed,
                        names.Assign(experiment.robot().speed_limit(), Key("speed_limit"),
                                     {1e-6, 1e9}, std::vector(count, kInfinity)));
  ABSL_ASSIGN_OR_RETURN(const auto filter_ms,
                        names.Assign(control.filter_ms(), {"control", "filter_ms"}, {0, 1e4},
                                     std::vector(count, 0.0)));
  for (size_t i = 0; i < count; ++i) {
    robot.joints[i].speed_limit = static_cast<float>(speed[i]);
    robot.joints[i].smoothing =
        filter_ms[i] > 0 ? static_cast<float>(std::exp(-1000 / control.rate_hz() / filter_ms[i]))
                         : 0;
  }
  const config::KeyPath torque_key{"control", "torque_joints"};
  ABSL_ASSIGN_OR_RETURN(const auto by_velocity,
                        names.Select(control.velocity_joints(), {"control", "velocity_joints"}));
  ABSL_ASSIGN_OR_RETURN(const auto by_torque, names.Select(control.torque_joints(), torque_key));
  for (const int index : by_velocity) robot.joints[index].mode = Mode::kVelocity;
  for (const int index : by_torque) {
    if (std::exchange(robot.joints[index].mode, Mode::kTorque) == Mode::kVelocity) {
      return torque_key.Error(Quoted(robot.joints[index].name) +
                              " is among the velocity_joints too");
    }
  }
  return absl::OkStatus();
}

absl::Status FindBase(const proto::Robot& wanted, const mjModel& model, Robot& robot) {
  robot.base_body = model.body_rootid[model.jnt_bodyid[robot.joint_ids.front()]];
  if (wanted.has_base()) {
    proto::Value name;
    name.set_text(wanted.base());
    ABSL_ASSIGN_OR_RETURN(const std::vector<int> bodies,
                          NameSet::Of(model, mjOBJ_BODY).Select(name, Key("base")));
    if (bodies.size() != 1 || bodies.front() == 0) {
      return Key("base").Error("must name one body of the robot, not " + Quoted(wanted.base()));
    }
    robot.base_body = bodies.front();
  }
  const int joint = model.body_jntadr[robot.base_body];
  if (joint >= 0 && model.jnt_type[joint] == mjJNT_FREE) {
    robot.base_position_index = model.jnt_qposadr[joint];
    robot.base_velocity_index = model.jnt_dofadr[joint];
  }
  robot.weight_n = 9.81 * model.body_subtreemass[model.body_rootid[robot.base_body]];
  for (int geom = 0; geom < model.ngeom; ++geom) {
    robot.owns_geom.push_back(model.body_rootid[model.geom_bodyid[geom]] ==
                              model.body_rootid[robot.base_body]);
  }
  return absl::OkStatus();
}

}  // namespace

NameSet Robot::JointNames() const {
  std::vector<std::string> names;
  names.reserve(joints.size());
  for (const policy::JointSpec& joint : joints) names.push_back(joint.name);
  return {"driven joint", std::move(names)};
}

NameSet Robot::FootNames(const mjModel& model) const {
  const NameSet geoms = NameSet::Of(model, mjOBJ_GEOM);
  std::vector<std::string> names;
  names.reserve(feet.size());
  for (const int geom : feet) names.push_back(geoms.names()[geom]);
  return {"foot", std::move(names)};
}

absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, const mjModel& model) {
  Robot robot;
  ABSL_RETURN_IF_ERROR(FindJoints(experiment.robot(), model, robot));
  ABSL_RETURN_IF_ERROR(SetServos(experiment, model, robot));
  ABSL_RETURN_IF_ERROR(SetTargetShaping(experiment, robot));
  ABSL_RETURN_IF_ERROR(FindBase(experiment.robot(), model, robot));
  ABSL_ASSIGN_OR_RETURN(
      robot.feet, NameSet::Of(model, mjOBJ_GEOM).Select(experiment.robot().feet(), Key("feet")));
  return robot;
}

}  // namespace landfall::sim
