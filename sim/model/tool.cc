#include "sim/model/tool.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/drives.h"
#include "sim/model/handles.h"
#include "sim/model/robot.h"

namespace landfall::sim {
namespace {

using policy::StepSpec;

absl::StatusOr<policy::ToolSpec> ChainTo(Frame tool, const mjModel& model, const Robot& robot) {
  const config::KeyPath key{"robot", "tool"};
  const DataPtr data(mj_makeData(&model));
  mj_kinematics(&model, data.get());
  policy::ToolSpec chain;
  const FrameReading pose = tool.PoseIn(*data);
  mju_n2f(chain.pose.position.data(), pose.position.data(), 3);
  mju_n2f(chain.pose.orientation.data(), pose.quaternion.data(), 4);
  const NameSet names = NameSet::Of(model, mjOBJ_JOINT);
  for (int body = tool.Body(model); body != 0; body = model.body_parentid[body]) {
    for (ptrdiff_t id = model.body_jntadr[body] + model.body_jntnum[body] - 1;
         id >= 0 && id >= model.body_jntadr[body]; --id) {
      if (IsPlayJoint(model, static_cast<int>(id))) continue;
      const std::string& name = names.names()[id];
      const auto driven = std::ranges::find(robot.roles.driven, id);
      if (driven == robot.roles.driven.end())
        return key.Error(
            absl::StrCat("every joint between the tool and the world must be driven, and ",
                         Quoted(name), " is not"));
      policy::ToolSpec::Link link{
          .joint = static_cast<int>(driven - robot.roles.driven.begin()),
          .slides = model.jnt_type[id] == mjJNT_SLIDE,
          .reference = static_cast<float>(model.qpos0[model.jnt_qposadr[id]])};
      mju_n2f(link.anchor.data(), &data->xanchor[3 * id], 3);
      mju_n2f(link.axis.data(), &data->xaxis[3 * id], 3);
      chain.links.push_back(link);
    }
  }
  std::ranges::reverse(chain.links);
  if (!chain.links.empty() && chain.links.size() <= policy::kLongestChain) return chain;
  return key.Error(absl::StrCat("is moved by ", chain.links.size(),
                                " joints; the number must be from 1 to ", policy::kLongestChain));
}

StepSpec StepsOf(const proto::ControlLoop& control) {
  if (control.actions() == "targets" || control.actions() == "motion_offsets") return {};
  StepSpec steps{.space = control.actions() == "tool_steps" ? StepSpec::Space::kTool
                                                            : StepSpec::Space::kJoints,
                 .tool_step_m = static_cast<float>(control.tool_step_m()),
                 .tool_step_rad = static_cast<float>(control.tool_step_rad()),
                 .damping = static_cast<float>(control.tool_damping()),
                 .max_lead = static_cast<float>(control.max_lead())};
  if (control.tool_rotation() == "held") steps.rotation = StepSpec::Rotation::kHeld;
  if (control.tool_rotation() == "free") steps.rotation = StepSpec::Rotation::kFree;
  return steps;
}

}  // namespace

int Frame::Body(const mjModel& model) const {
  if (type == mjOBJ_XBODY) return id;
  return type == mjOBJ_SITE ? model.site_bodyid[id] : model.geom_bodyid[id];
}

FrameReading Frame::PoseIn(const mjData& data) const {
  const ptrdiff_t at = id;
  FrameReading pose;
  if (type == mjOBJ_XBODY) {
    mju_copy3(pose.position.data(), &data.xpos[3 * at]);
    mju_copy4(pose.quaternion.data(), &data.xquat[4 * at]);
  } else {
    mju_copy3(pose.position.data(),
              (type == mjOBJ_SITE ? data.site_xpos : data.geom_xpos) + 3 * at);
    mju_mat2Quat(pose.quaternion.data(),
                 (type == mjOBJ_SITE ? data.site_xmat : data.geom_xmat) + 9 * at);
  }
  return pose;
}

void Frame::SetPose(const FrameReading& pose, mjData& data) const {
  const ptrdiff_t at = id;
  if (type == mjOBJ_XBODY) {
    mju_copy3(&data.xpos[3 * at], pose.position.data());
    mju_copy4(&data.xquat[4 * at], pose.quaternion.data());
  } else {
    mju_copy3((type == mjOBJ_SITE ? data.site_xpos : data.geom_xpos) + 3 * at,
              pose.position.data());
    mju_quat2Mat((type == mjOBJ_SITE ? data.site_xmat : data.geom_xmat) + 9 * at,
                 pose.quaternion.data());
  }
}

absl::StatusOr<Frame> FindFrame(const mjModel& model, const std::string& name) {
  std::vector<std::string> known;
  for (const mjtObj type : {mjOBJ_SITE, mjOBJ_BODY, mjOBJ_GEOM}) {
    if (const int id = mj_name2id(&model, type, name.c_str()); id >= 0)
      return Frame{type == mjOBJ_BODY ? mjOBJ_XBODY : type, id};
    std::ranges::copy(NameSet::Of(model, type).names(), std::back_inserter(known));
  }
  std::erase(known, "");
  return absl::InvalidArgumentError(
      absl::StrCat("there is no site, body or geom ", Quoted(name), "; ", Suggest(name, known)));
}

absl::Status ResolveTool(const proto::Experiment& experiment, const mjModel& model, Robot& robot) {
  robot.steps = StepsOf(experiment.control());
  if (experiment.robot().has_tool()) {
    const absl::StatusOr<Frame> tool = FindFrame(model, experiment.robot().tool());
    if (!tool.ok()) return config::KeyPath{"robot", "tool"}.Error(tool.status().message());
    ABSL_ASSIGN_OR_RETURN(robot.chain, ChainTo(*tool, model, robot));
    robot.tool = *tool;
  }
  if (robot.steps.space != StepSpec::Space::kTool) return absl::OkStatus();
  const config::KeyPath key{"control", "actions"};
  if (!robot.tool) return key.Error("tool_steps needs `robot.tool`");
  for (const policy::ToolSpec::Link& link : robot.chain.links) {
    const policy::JointSpec& joint = robot.joints[link.joint];
    if (joint.mode != policy::JointSpec::Mode::kPosition)
      return key.Error(absl::StrCat("tool_steps needs a position target for ", Quoted(joint.name)));
  }
  return absl::OkStatus();
}

}  // namespace landfall::sim
