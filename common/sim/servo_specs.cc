#include "common/sim/servo_specs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::sim {
namespace {

using config::KeyPath;
using policy::JointSpec;
using Mode = JointSpec::Mode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr float kRequired = std::numeric_limits<float>::quiet_NaN();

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

absl::Status SetModes(const proto::ControlLoop& control, Robot& robot) {
  const NameSet names = robot.JointNames();
  const KeyPath torque_key{"control", "torque_joints"};
  ABSL_ASSIGN_OR_RETURN(const auto by_velocity,
                        names.Select(control.velocity_joints(), {"control", "velocity_joints"}));
  ABSL_ASSIGN_OR_RETURN(const auto by_torque, names.Select(control.torque_joints(), torque_key));
  for (const int index : by_velocity) robot.joints[index].mode = Mode::kVelocity;
  for (const int index : by_torque) {
    if (std::exchange(robot.joints[index].mode, Mode::kTorque) == Mode::kVelocity)
      return torque_key.Error(Quoted(robot.joints[index].name) +
                              " is among the velocity_joints too");
  }
  return absl::OkStatus();
}

void SetRange(bool limited, const mjtNum* range, double rest, JointSpec& spec) {
  spec.lower_limit = static_cast<float>(limited ? range[0] : -kInfinity);
  spec.upper_limit = static_cast<float>(limited ? range[1] : kInfinity);
  spec.default_position = static_cast<float>(rest);
  if (spec.mode == Mode::kPosition || spec.mode == Mode::kControl)
    spec.default_position = std::clamp(spec.default_position, spec.lower_limit, spec.upper_limit);
  spec.action_scale = kRequired;
}

// What stands unless the experiment says otherwise. NaN means that it must.
void SetFromModel(const mjModel& model, Robot& robot) {
  for (size_t i = 0; i < robot.joints.size(); ++i) {
    JointSpec& joint = robot.joints[i];
    const int id = robot.joint_ids[i];
    SetRange(model.jnt_limited[id], &model.jnt_range[ptrdiff_t{2} * id],
             model.qpos0[robot.position_indices[i]], joint);
    joint.kp = joint.mode == Mode::kPosition ? kRequired : 0;
    joint.kd = joint.mode != Mode::kTorque ? kRequired : 0;
    joint.torque_limit = static_cast<float>(ModelTorqueLimit(model, id));
    joint.speed_limit = static_cast<float>(ModelSpeedLimit(model, joint.name));
    joint.compensates_gravity = robot.compensates_gravity;
  }
  for (size_t i = 0; i < robot.actuators.size(); ++i) {
    const ptrdiff_t control = robot.control_indices[i];
    SetRange(model.actuator_ctrllimited[control], &model.actuator_ctrlrange[2 * control], 0,
             robot.actuators[i]);
    robot.actuators[i].torque_limit = static_cast<float>(kInfinity);
  }
}

// One key of the experiment, and the field that it sets.
struct Column {
  KeyPath key;
  const proto::Value& value;
  Limits limits;
  float JointSpec::* field;
  bool has_actuators = false;
};

absl::Status Fill(const Column& column, Robot& robot) {
  const NameSet names = column.has_actuators ? robot.OutputNames() : robot.JointNames();
  const auto field = [&](size_t i) -> float& {
    return (i < robot.joints.size() ? robot.joints[i] : robot.actuators[i - robot.joints.size()]).*
           column.field;
  };
  std::vector<double> values(names.names().size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = field(i);
  ABSL_ASSIGN_OR_RETURN(values, names.Assign(column.value, column.key, column.limits, values));
  for (size_t i = 0; i < values.size(); ++i) field(i) = static_cast<float>(values[i]);
  return absl::OkStatus();
}

absl::Status Check(const JointSpec& joint) {
  const bool is_target = joint.mode == Mode::kPosition || joint.mode == Mode::kControl;
  if (is_target &&
      (joint.default_position < joint.lower_limit || joint.default_position > joint.upper_limit)) {
    return KeyPath{"robot", "default_pose", joint.name}.Error(
        absl::StrCat("is ", joint.default_position, ", outside the joint's range of ",
                     joint.lower_limit, " to ", joint.upper_limit));
  }
  if (joint.lookahead_s > 0 && joint.mode != Mode::kPosition)
    return KeyPath{"control", "lookahead_ms"}.Error(
        absl::StrCat("is for position targets, and ", Quoted(joint.name), " has none"));
  if (std::isfinite(joint.acceleration_limit) && joint.lookahead_s == 0)
    return KeyPath{"robot", "acceleration_limit"}.Error(
        absl::StrCat("needs a control.lookahead_ms for ", Quoted(joint.name)));
  if (std::isfinite(joint.jerk_limit) && !std::isfinite(joint.acceleration_limit))
    return KeyPath{"robot", "jerk_limit"}.Error(
        absl::StrCat("needs a robot.acceleration_limit for ", Quoted(joint.name)));
  return absl::OkStatus();
}

}  // namespace

double ModelSpeedLimit(const mjModel& model, const std::string& joint) {
  const int id = mj_name2id(&model, mjOBJ_NUMERIC, absl::StrCat(kSpeedLimitPrefix, joint).c_str());
  const double limit = id < 0 ? 0 : model.numeric_data[model.numeric_adr[id]];
  return limit >= 1e-6 ? limit : kInfinity;
}

absl::Status SpecifyServos(const proto::Experiment& experiment, const mjModel& model,
                           Robot& robot) {
  const proto::Robot& wanted = experiment.robot();
  const proto::ControlLoop& control = experiment.control();
  ABSL_RETURN_IF_ERROR(SetModes(control, robot));
  SetFromModel(model, robot);
  constexpr Limits kPositive = {1e-6, 1e9};
  for (const Column& column : std::initializer_list<Column>{
           {{"robot", "kp"}, wanted.kp(), {0, 1e9}, &JointSpec::kp},
           {{"robot", "kd"}, wanted.kd(), {0, 1e9}, &JointSpec::kd},
           {{"robot", "default_pose"},
            wanted.default_pose(),
            {-1e6, 1e6},
            &JointSpec::default_position,
            true},
           {{"robot", "torque_limit"}, wanted.torque_limit(), {0, 1e9}, &JointSpec::torque_limit},
           {{"robot", "speed_limit"}, wanted.speed_limit(), kPositive, &JointSpec::speed_limit},
           {{"robot", "acceleration_limit"},
            wanted.acceleration_limit(),
            kPositive,
            &JointSpec::acceleration_limit},
           {{"robot", "jerk_limit"}, wanted.jerk_limit(), kPositive, &JointSpec::jerk_limit},
           {{"robot", "torque_rate_limit"},
            wanted.torque_rate_limit(),
            kPositive,
            &JointSpec::torque_rate_limit},
           {{"control", "action_scale"},
            control.action_scale(),
            {0, 1e6},
            &JointSpec::action_scale,
            true},
           // These two are in ms until below.
           {{"control", "filter_ms"}, control.filter_ms(), {0, 1e4}, &JointSpec::smoothing, true},
           {{"control", "lookahead_ms"},
            control.lookahead_ms(),
            {0, 1e4},
            &JointSpec::lookahead_s}}) {
    ABSL_RETURN_IF_ERROR(Fill(column, robot));
  }
  for (std::vector<JointSpec>* outputs : {&robot.joints, &robot.actuators}) {
    for (JointSpec& joint : *outputs) {
      joint.lookahead_s /= 1000;
      if (joint.smoothing > 0)
        joint.smoothing = static_cast<float>(std::exp(-1000 / control.rate_hz() / joint.smoothing));
      ABSL_RETURN_IF_ERROR(Check(joint));
    }
  }
  return absl::OkStatus();
}

}  // namespace landfall::sim
