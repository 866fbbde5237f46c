#include "sim/model/robot.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "sim/model/contact_masks.h"
#include "sim/model/geometry.h"
#include "sim/model/handles.h"
#include "sim/model/keyframes.h"
#include "sim/model/servo_specs.h"
#include "sim/model/soft_objects.h"

namespace landfall::sim {
namespace {

void AddJoints(const std::vector<int>& ids, bool are_held, const mjModel& model, Robot& robot) {
  for (const int id : ids) {
    const std::string name = mj_id2name(&model, mjOBJ_JOINT, id);
    const int play = mj_name2id(&model, mjOBJ_JOINT, absl::StrCat(kPlayPrefix, name).c_str());
    if (play >= 0) robot.play.emplace_back(robot.joint_count(), model.jnt_qposadr[play]);
    if (robot.compensates_gravity || model.jnt_actgravcomp[id])
      robot.lifting_joints.push_back(robot.joint_count());
    robot.joints.push_back({.name = name, .is_held = are_held});
    robot.joint_ids.push_back(id);
    robot.position_indices.push_back(model.jnt_qposadr[id]);
    robot.velocity_indices.push_back(model.jnt_dofadr[id]);
  }
}

void AddActuators(const std::vector<int>& ids, bool are_held, const mjModel& model, Robot& robot) {
  for (const int id : ids) {
    robot.actuators.push_back({.name = mj_id2name(&model, mjOBJ_ACTUATOR, id),
                               .mode = policy::JointSpec::Mode::kControl,
                               .is_held = are_held});
    robot.control_indices.push_back(model.actuator_ctrladr[id]);
  }
}

// Disables every actuator except the driven and the held ones. Servos replace the others.
void SwitchOffActuators(const Robot& robot, mjModel& model) {
  constexpr int kOffGroup = 30;
  std::fill_n(model.actuator_group, model.nactuator, kOffGroup);
  model.opt.disableactuator = 1 << kOffGroup;
  for (const auto* ids : {&robot.roles.driven_actuators, &robot.roles.held_actuators}) {
    for (const int id : *ids) model.actuator_group[id] = 0;
  }
  // Gravity compensation that acts through an actuator would be disabled with it, so it becomes a
  // passive force.
  for (const int id : robot.joint_ids) model.jnt_actgravcomp[id] = false;
  if (!robot.actuators.empty()) return;
  std::fill_n(model.jnt_actgravcomp, model.njnt, false);
  model.opt.disableflags |= mjDSBL_ACTUATION;
}

absl::StatusOr<Frame> FindImu(const std::string& name, const mjModel& model) {
  std::vector<std::string> names = NameSet::Of(model, mjOBJ_BODY).names();
  proto::Value pattern;
  pattern.set_text(name);
  // A body takes precedence over a site of the same name.
  if (!NameSet("body", names).Select(pattern, {}).ok())
    std::ranges::copy(NameSet::Of(model, mjOBJ_SITE).names(), std::back_inserter(names));
  ABSL_ASSIGN_OR_RETURN(const std::vector<int> ids,
                        NameSet("body or site", names).Select(pattern, RobotKey("base")));
  const auto bodies = static_cast<int>(model.nbody);
  const Frame imu =
      ids[0] < bodies ? Frame{mjOBJ_XBODY, ids[0]} : Frame{mjOBJ_SITE, ids[0] - bodies};
  if (ids.size() != 1) {
    return RobotKey("base").Error(absl::StrCat("must name one body or site of the robot, but ",
                                               Quoted(name), " matches ", ids.size()));
  }
  if (imu.Body(model) != 0) return imu;
  return RobotKey("base").Error(absl::StrCat("must name one body or site of the robot, but ",
                                             Quoted(name), " belongs to the world"));
}

// A cable that hangs from the robot is in its tree, but is no part of it.
bool IsLinkOf(const Robot& robot, const proto::Scene& scene, const mjModel& model, int body) {
  return model.body_rootid[body] == model.body_rootid[robot.base_body] &&
         !IsOfCable(scene, model, body);
}

absl::Status FindBase(const proto::Experiment& experiment, const mjModel& model, Robot& robot) {
  const proto::Robot& wanted = experiment.robot();
  robot.imu.frame = {mjOBJ_XBODY, RootOf(robot.roles, model)};
  if (robot.imu.frame.id == 0)
    return RobotKey("model").Error(
        "has nothing that can move; for a free body, set robot.floating");
  if (wanted.has_base()) {
    ABSL_ASSIGN_OR_RETURN(robot.imu.frame, FindImu(wanted.base(), model));
  }
  robot.base_body = robot.imu.frame.Body(model);
  const int root = model.body_rootid[robot.base_body];
  if (const int joint = FreeJointAtRoot(model, root); joint >= 0) {
    robot.imu.is_jointed = model.body_weldid[robot.base_body] != root;
    robot.base_body = root;
    robot.base_position_index = model.jnt_qposadr[joint];
    robot.base_velocity_index = model.jnt_dofadr[joint];
  }
  robot.weight_n = 9.81 * model.body_subtreemass[root];
  for (int geom = 0; geom < model.ngeom; ++geom)
    robot.owns_geom.push_back(IsLinkOf(robot, experiment.scene(), model, model.geom_bodyid[geom]));
  return absl::OkStatus();
}

// Finds the IMU's orientation on the base. `data` must hold the kinematics of the default pose.
void MeasureImu(const mjData& data, Robot& robot) {
  std::array<double, 4> turn{};
  mju_negQuat(turn.data(), &data.xquat[ptrdiff_t{4} * robot.base_body]);
  mju_mulQuat(turn.data(), turn.data(), robot.imu.frame.PoseIn(data).quaternion.data());
  if (mju_norm3(&turn[1]) > 1e-9) robot.imu.turn = turn;
  std::array<double, 9> axes{};
  mju_quat2Mat(axes.data(), turn.data());
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(axes[3 + axis]) > 0.999) robot.imu.lateral_axis = axis;
  }
}

// Assembles the linkages and sets `default_qpos`. Leaves `data` with the kinematics of the default
// pose.
void TakeDefaultPose(const mjModel& model, mjData& data, Robot& robot) {
  if (const int key = mj_name2id(&model, mjOBJ_KEY, kAssemblyKey); key >= 0)
    mj_resetDataKeyframe(&model, &data, key);
  robot.linkages = Linkages(model, data, robot.joint_ids);
  for (int i = 0; i < robot.joint_count(); ++i)
    data.qpos[robot.position_indices[i]] = robot.joints[i].default_position;
  robot.linkages.Close(model, data);
  robot.default_qpos.assign(data.qpos, data.qpos + model.nq);
  mj_kinematics(&model, &data);
}

absl::Status AddFeet(const proto::Robot& wanted, const mjModel& model, Robot& robot) {
  ABSL_ASSIGN_OR_RETURN(robot.feet, FindFeet(wanted.feet(), model));
  robot.is_foot_geom.resize(model.ngeom);
  for (const Foot& foot : robot.feet) {
    for (const int geom : foot.geoms) robot.is_foot_geom[geom] = true;
  }
  return absl::OkStatus();
}

// Writes the value of `robot.KEY` for each servo joint into the model's array `by_dof`. Returns
// whether anything changed.
absl::StatusOr<bool> SetByJoint(const proto::Value& wanted, const char* key, const Robot& robot,
                                mjtNum* by_dof) {
  std::vector<double> own(robot.joints.size());
  for (size_t i = 0; i < own.size(); ++i) own[i] = by_dof[robot.velocity_indices[i]];
  ABSL_ASSIGN_OR_RETURN(const std::vector<double> values,
                        robot.JointNames().Assign(wanted, RobotKey(key), {0, 1e6}, own));
  for (size_t i = 0; i < own.size(); ++i) by_dof[robot.velocity_indices[i]] = values[i];
  return values != own;
}

absl::Status SetDynamics(const proto::Experiment& experiment, const Robot& robot, mjModel& model) {
  const proto::Robot& wanted = experiment.robot();
  ABSL_RETURN_IF_ERROR(
      SetByJoint(wanted.joint_damping(), "joint_damping", robot, model.dof_damping).status());
  ABSL_ASSIGN_OR_RETURN(const bool is_heavier, SetByJoint(wanted.armature_kg_m2(), "armature_kg_m2",
                                                          robot, model.dof_armature));
  if (robot.compensates_gravity) {
    if (FreeJointAtRoot(model, robot.base_body) >= 0)
      return RobotKey("gravity_compensation")
          .Error("needs a base that is fixed, and this robot's base has a free joint");
    for (int body = 1; body < model.nbody; ++body) {
      if (IsLinkOf(robot, experiment.scene(), model, body)) model.body_gravcomp[body] = 1;
    }
  }
  if (is_heavier || robot.compensates_gravity)
    mj_setConst(&model, DataPtr(mj_makeData(&model)).get());
  return absl::OkStatus();
}

template <typename Named>
NameSet NamesOf(const char* kind, std::span<const Named> all,
                std::vector<std::string> unused = {}) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return {kind, std::move(names), std::move(unused)};
}

}  // namespace

NameSet Robot::JointNames() const {
  return NamesOf(roles.held.empty() ? "driven joint" : "driven or held joint", std::span(joints),
                 other_joints);
}

NameSet Robot::DrivenJointNames() const {
  return NamesOf("driven joint", std::span(joints).first(roles.driven.size()));
}

std::vector<policy::JointSpec> Robot::Outputs() const {
  std::vector<policy::JointSpec> outputs = joints;
  outputs.insert(outputs.end(), actuators.begin(), actuators.end());
  return outputs;
}

NameSet Robot::OutputNames() const {
  const std::vector<policy::JointSpec> outputs = Outputs();
  return actuators.empty() ? JointNames()
                           : NamesOf("driven joint or actuator", std::span(outputs), other_joints);
}

NameSet Robot::FootNames() const { return NamesOf("foot", std::span(feet)); }

absl::StatusOr<Robot> ResolveRobot(const proto::Experiment& experiment, mjModel& model) {
  const proto::Robot& wanted = experiment.robot();
  const Drives drives(model);
  Robot robot{.compensates_gravity = wanted.gravity_compensation()};
  ABSL_ASSIGN_OR_RETURN(robot.roles, FindRoles(wanted, model, drives));
  if (robot.roles.driven.empty() && robot.roles.driven_actuators.empty())
    return RobotKey("joints").Error(
        "must name at least one joint, unless there are robot.actuators");
  AddJoints(robot.roles.driven, /*are_held=*/false, model, robot);
  AddJoints(robot.roles.held, /*are_held=*/true, model, robot);
  std::vector<int> others = DrivableJoints(model);
  std::erase_if(others, [&robot](int id) { return std::ranges::count(robot.joint_ids, id) > 0; });
  robot.other_joints = NameSet::Of(model, mjOBJ_JOINT).NamesAt(others);
  AddActuators(robot.roles.driven_actuators, /*are_held=*/false, model, robot);
  AddActuators(robot.roles.held_actuators, /*are_held=*/true, model, robot);
  SwitchOffActuators(robot, model);
  ABSL_RETURN_IF_ERROR(FindBase(experiment, model, robot));
  ABSL_RETURN_IF_ERROR(SetDynamics(experiment, robot, model));
  ABSL_RETURN_IF_ERROR(SpecifyServos(experiment, model, drives, robot));
  const DataPtr data(mj_makeData(&model));
  TakeDefaultPose(model, *data, robot);
  MeasureImu(*data, robot);
  ABSL_ASSIGN_OR_RETURN(
      robot.continuous_ratings,
      robot.OutputNames().Assign(wanted.continuous_rating(), RobotKey("continuous_rating"),
                                 {1e-9, 1e9}, std::vector<double>(robot.Outputs().size())));
  ABSL_ASSIGN_OR_RETURN(
      robot.actuator_network,
      ResolveActuatorNetwork(wanted.actuator_network(), robot.JointNames(), model.opt.timestep));
  ABSL_RETURN_IF_ERROR(ResolveTool(experiment, model, robot));
  ABSL_RETURN_IF_ERROR(AddFeet(wanted, model, robot));
  if (!wanted.self_collision()) {
    ABSL_RETURN_IF_ERROR(StopSelfCollision(model.body_rootid[robot.base_body], model));
  }
  return robot;
}

}  // namespace landfall::sim
