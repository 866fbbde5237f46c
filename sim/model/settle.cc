#include "sim/model/settle.h"

#include <algorithm>
#include <vector>

#include "sim/model/geometry.h"
#include "sim/model/ground.h"
#include "sim/model/handles.h"
#include "sim/model/joint_roles.h"
#include "sim/model/wheels.h"

namespace landfall::sim {
namespace {

bool IsFullyCompensated(const mjModel& model, int root) {
  bool has_link = false;
  for (int body = 1; body < model.nbody; ++body) {
    if (model.body_rootid[body] != root || model.body_weldid[body] == 0 ||
        model.body_mass[body] == 0)
      continue;
    if (model.body_gravcomp[body] != 1) return false;
    has_link = true;
  }
  return has_link;
}

// Whether the model brings its own ground. For a floating robot, any surface under it at height 0
// or lower counts, such as a floor of boxes, because an added plane would cut through it or cover
// it.
bool HasOwnGround(const mjModel& model, mjData& data, int root, bool floats) {
  const Ground ground(model, data, root);
  const double* place = &data.xpos[ptrdiff_t{3} * root];
  return ground.has_floor() ||
         (floats && ground.SurfaceUnder({place[0], place[1], place[2]}).value_or(1) < 1e-3);
}

std::vector<int> VelocityJoints(const proto::ControlLoop& control, const JointRoles& roles,
                                const Drives& drives, const mjModel& model, const mjData& data,
                                bool is_mobile) {
  const std::vector<int> by_torque =
      MatchJoints(control.torque_joints(), "joints", model).value_or(std::vector<int>());
  std::vector<int> joints = roles.driven;
  std::erase_if(joints, [&](int joint) {
    const std::optional<Gains> stated = drives.StatedGains(joint);
    const bool is_by_velocity =
        (stated && stated->kp == 0) || (is_mobile && WheelRadius(model, data, joint));
    return !is_by_velocity || std::ranges::count(by_torque, joint) > 0;
  });
  return joints;
}

}  // namespace

void SettleDefaults(const mjModel& alone, proto::Experiment& experiment) {
  proto::Robot& robot = *experiment.mutable_robot();
  const Drives drives(alone);
  const absl::StatusOr<JointRoles> found = FindRoles(robot, alone, drives);
  const JointRoles roles = found.value_or(JointRoles());
  if (found.ok()) {
    *robot.mutable_passive_joints() = NamesValue(alone, mjOBJ_JOINT, roles.passive);
    if (!robot.has_joints() && !roles.driven.empty() && roles.driven == DrivableJoints(alone))
      robot.mutable_joints()->mutable_list()->add_items()->set_text("*");
    if (!robot.has_joints()) *robot.mutable_joints() = NamesValue(alone, mjOBJ_JOINT, roles.driven);
  }
  const int root = RootOf(roles, alone);
  const bool is_mobile = robot.floating() || FreeJointAtRoot(alone, root) >= 0;
  if (!robot.has_gravity_compensation())
    robot.set_gravity_compensation(!is_mobile && IsFullyCompensated(alone, root));
  const DataPtr data(mj_makeData(&alone));
  const bool has_ground = HasOwnGround(alone, *data, root, is_mobile);
  proto::Scene& scene = *experiment.mutable_scene();
  if (!scene.has_ground() && scene.terrain().has_file()) scene.set_ground("rough");
  if (!scene.has_ground()) scene.set_ground(has_ground ? "none" : "plane");
  for (proto::SceneObject& object : *scene.mutable_objects()) {
    if (!object.has_shape() && object.mesh().empty()) object.set_shape("box");
  }
  if (proto::ControlLoop& control = *experiment.mutable_control(); !control.has_velocity_joints()) {
    *control.mutable_velocity_joints() = NamesValue(
        alone, mjOBJ_JOINT, VelocityJoints(control, roles, drives, alone, *data, is_mobile));
  }
}

}  // namespace landfall::sim
