#include "sim/model/servo_specs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/handles.h"
#include "sim/model/wheels.h"

namespace landfall::sim {
namespace {

using config::KeyPath;
using policy::JointSpec;
using Mode = JointSpec::Mode;

constexpr float kRequired = std::numeric_limits<float>::quiet_NaN();

absl::Status SetModes(const proto::ControlLoop& control, Robot& robot) {
  const NameSet names = robot.DrivenJointNames();
  const KeyPath torque_key{"control", "torque_joints"};
  ABSL_ASSIGN_OR_RETURN(const auto by_velocity,
                        names.Select(control.velocity_joints(), {"control", "velocity_joints"}));
  ABSL_ASSIGN_OR_RETURN(const auto by_torque, names.Select(control.torque_joints(), torque_key));
  for (const int index : by_velocity) robot.joints[index].mode = Mode::kVelocity;
  for (const int index : by_torque) {
    if (std::exchange(robot.joints[index].mode, Mode::kTorque) == Mode::kVelocity)
      return torque_key.Error(
          Quoted(robot.joints[index].name) +
          " is in control.velocity_joints too; a joint can be in only one of the two lists");
  }
  return absl::OkStatus();
}

void SetRange(bool limited, const mjtNum* range, double rest, JointSpec& spec) {
  spec.lower_limit = static_cast<float>(limited ? range[0] : -kInfinity);
  spec.upper_limit = static_cast<float>(limited ? range[1] : kInfinity);
  spec.default_position = static_cast<float>(rest);
  if (spec.mode == Mode::kPosition || spec.mode == Mode::kControl)
    spec.default_position = std::clamp(spec.default_position, spec.lower_limit, spec.upper_limit);
  spec.action_scale = spec.is_held ? 0 : kRequired;
}

// The joint's gains if the experiment gives none. NaN means that the experiment must give that
// gain.
Gains DefaultGains(const JointSpec& joint, int id, const mjModel& model, const Drives& drives) {
  if (joint.mode == Mode::kTorque) return {};
  Gains gains{kRequired, kRequired};
  if (joint.is_held) gains = HoldingGains(model, id, model.opt.timestep);
  const Gains stated = drives.StatedGains(id).value_or(Gains());
  if (joint.mode == Mode::kVelocity) return {0, stated.kd > 0 ? stated.kd : gains.kd};
  return stated.kp > 0 ? stated : gains;
}

// Sets the defaults that come from the model. The experiment may override them afterwards.
void SetJointsFromModel(const mjModel& model, const Drives& drives, double rate_hz, Robot& robot) {
  const DataPtr data(mj_makeData(&model));
  mj_kinematics(&model, data.get());
  for (size_t i = 0; i < robot.joints.size(); ++i) {
    JointSpec& joint = robot.joints[i];
    const int id = robot.joint_ids[i];
    // A wheel has no angle to return to, so it is held by braking.
    if (joint.is_held && robot.floats() && WheelRadius(model, *data, id))
      joint.mode = Mode::kVelocity;
    SetRange(model.jnt_limited[id], &model.jnt_range[ptrdiff_t{2} * id],
             model.qpos0[robot.position_indices[i]], joint);
    const Gains gains = DefaultGains(joint, id, model, drives);
    joint.kp = static_cast<float>(gains.kp);
    joint.kd = static_cast<float>(gains.kd);
    joint.torque_limit = static_cast<float>(drives.TorqueLimit(id));
    joint.speed_limit = static_cast<float>(StatedLimit(model, kSpeedLimitPrefix, joint.name));
    joint.compensates_gravity = robot.compensates_gravity;
    const double acceleration = StatedLimit(model, kAccelerationLimitPrefix, joint.name);
    if (joint.mode != Mode::kPosition || std::isinf(acceleration)) continue;
    joint.acceleration_limit = static_cast<float>(acceleration);
    joint.jerk_limit = static_cast<float>(StatedLimit(model, kJerkLimitPrefix, joint.name));
    // Only the interpolator can enforce those limits, so the joint gets a look-ahead of one control
    // period. The field is in ms until SpecifyServos converts it.
    joint.lookahead_s = static_cast<float>(1000 / rate_hz);
  }
}

void SetActuatorsFromModel(const mjModel& model, Robot& robot) {
  for (size_t i = 0; i < robot.actuators.size(); ++i) {
    JointSpec& actuator = robot.actuators[i];
    const int id = mj_name2id(&model, mjOBJ_ACTUATOR, actuator.name.c_str());
    const double length = model.actuator_length0[model.actuator_outadr[id]];
    const ptrdiff_t control = robot.control_indices[i];
    SetRange(model.actuator_ctrllimited[control], &model.actuator_ctrlrange[2 * control],
             actuator.is_held ? RestingControl(model, id, length) : 0, actuator);
    actuator.torque_limit = static_cast<float>(kInfinity);
  }
}

// A position actuator's `ctrlrange` bounds the joint's targets. The default pose stays allowed.
void KeepControlRanges(const mjModel& model, const Drives& drives, Robot& robot) {
  for (const Drive& drive : drives.all()) {
    const int id = drive.actuator;
    const auto place = std::ranges::find(robot.joint_ids, drive.joints[0].id);
    if (place == robot.joint_ids.end() || model.actuator_trntype[id] != mjTRN_JOINT ||
        model.actuator_trnid[ptrdiff_t{2} * id] != *place || !IsPositionActuator(model, id))
      continue;
    JointSpec& joint = robot.joints[place - robot.joint_ids.begin()];
    const ptrdiff_t control = model.actuator_ctrladr[id];
    if (joint.mode != Mode::kPosition || !model.actuator_ctrllimited[control]) continue;
    const double at_zero = RestingControl(model, id, 0);
    const double slope = RestingControl(model, id, drive.joints[0].moment) - at_zero;
    const auto target = [&](ptrdiff_t end) {
      return static_cast<float>((model.actuator_ctrlrange[2 * control + end] - at_zero) / slope);
    };
    const auto [low, high] = std::minmax({target(0), target(1), joint.default_position});
    joint.lower_limit = std::max(joint.lower_limit, low);
    joint.upper_limit = std::min(joint.upper_limit, high);
  }
}

// A key of the experiment that has a value for each joint, and the field of JointSpec that it sets.
struct PerJointKey {
  KeyPath key;
  const proto::Value& value;
  Limits limits;
  float JointSpec::* field;
  bool has_actuators = false;
};

absl::Status Fill(const PerJointKey& setting, Robot& robot) {
  const NameSet names = setting.has_actuators ? robot.OutputNames() : robot.JointNames();
  const auto field = [&](size_t i) -> float& {
    return (i < robot.joints.size() ? robot.joints[i] : robot.actuators[i - robot.joints.size()]).*
           setting.field;
  };
  std::vector<double> values(names.names().size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = field(i);
  ABSL_ASSIGN_OR_RETURN(values, names.Assign(setting.value, setting.key, setting.limits, values));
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
        absl::StrCat("applies only to position targets, and ", Quoted(joint.name),
                     " is not driven by position"));
  if (std::isfinite(joint.acceleration_limit) && joint.lookahead_s == 0)
    return KeyPath{"robot", "acceleration_limit"}.Error(
        absl::StrCat("needs a nonzero control.lookahead_ms for ", Quoted(joint.name)));
  if (std::isfinite(joint.jerk_limit) && !std::isfinite(joint.acceleration_limit))
    return KeyPath{"robot", "jerk_limit"}.Error(
        absl::StrCat("needs a robot.acceleration_limit for ", Quoted(joint.name)));
  return absl::OkStatus();
}

}  // namespace

double StatedLimit(const mjModel& model, std::string_view prefix, const std::string& joint) {
  const int id = mj_name2id(&model, mjOBJ_NUMERIC, absl::StrCat(prefix, joint).c_str());
  const double limit = id < 0 ? 0 : model.numeric_data[model.numeric_adr[id]];
  return limit >= 1e-6 ? limit : kInfinity;
}

Gains HoldingGains(const mjModel& model, int joint, double timestep_s) {
  constexpr double kFrequencyRadS = 30;
  constexpr double kDampingRatio = 0.7;
  const int dof = model.jnt_dofadr[joint];
  // The joint's inertia with all other joints locked, and with all of them free.
  const double locked = model.dof_M0[dof];
  const double free = 1 / model.dof_invweight0[dof];
  return {std::min(kFrequencyRadS * kFrequencyRadS * locked, 0.3 * free / timestep_s / timestep_s),
          std::min(2 * kDampingRatio * kFrequencyRadS * locked, 0.4 * free / timestep_s)};
}

absl::Status SpecifyServos(const proto::Experiment& experiment, const mjModel& model,
                           const Drives& drives, Robot& robot) {
  const proto::Robot& wanted = experiment.robot();
  const proto::ControlLoop& control = experiment.control();
  ABSL_RETURN_IF_ERROR(SetModes(control, robot));
  SetJointsFromModel(model, drives, control.rate_hz(), robot);
  SetActuatorsFromModel(model, robot);
  constexpr Limits kPositive = {1e-6, 1e9};
  for (const PerJointKey& setting : std::initializer_list<PerJointKey>{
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
           // These two fields hold ms until the loop below converts them.
           {{"control", "filter_ms"}, control.filter_ms(), {0, 1e4}, &JointSpec::smoothing, true},
           {{"control", "lookahead_ms"},
            control.lookahead_ms(),
            {0, 1e4},
            &JointSpec::lookahead_s}}) {
    ABSL_RETURN_IF_ERROR(Fill(setting, robot));
  }
  for (std::vector<JointSpec>* outputs : {&robot.joints, &robot.actuators}) {
    for (JointSpec& joint : *outputs) {
      joint.lookahead_s /= 1000;
      if (joint.is_held) joint.action_scale = 0;
      // A look-ahead that is given for all joints is not meant for a held wheel, which the user
      // never named.
      if (joint.is_held && joint.mode != Mode::kPosition) joint.lookahead_s = 0;
      if (joint.smoothing > 0)
        joint.smoothing = static_cast<float>(std::exp(-1000 / control.rate_hz() / joint.smoothing));
      ABSL_RETURN_IF_ERROR(Check(joint));
    }
  }
  KeepControlRanges(model, drives, robot);
  return absl::OkStatus();
}

}  // namespace landfall::sim
