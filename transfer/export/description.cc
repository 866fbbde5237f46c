#include "transfer/export/description.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "common/base/version.h"
#include "transfer/gate/coverage.h"

namespace landfall::transfer {
namespace {

using Json = nlohmann::ordered_json;
using policy::JointSpec;
using Mode = JointSpec::Mode;

constexpr int kFormat = 1;
constexpr std::array<const char*, 4> kModeNames = {"position", "velocity", "torque", "actuator"};

// Writes a float with its shortest digits, not those of a double. An infinite limit becomes null.
Json Number(float value) {
  std::array<char, 32> digits{};
  double wide = 0;
  std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr, wide);
  return wide;
}

template <typename Items, typename Value = std::identity>
Json Numbers(const Items& items, Value value = {}) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(Number(std::invoke(value, item)));
  return list;
}

std::string Text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

// Whether every actuator pushes at a site, with a force equal to its control.
bool AreRotors(const sim::World& world) {
  const mjModel& model = *world.model;
  return std::ranges::all_of(world.robot.actuators, [&model](const JointSpec& actuator) {
    const ptrdiff_t id = mj_name2id(&model, mjOBJ_ACTUATOR, actuator.name.c_str());
    return model.actuator_trntype[id] == mjTRN_SITE && model.actuator_biastype[id] == mjBIAS_NONE &&
           std::abs(model.actuator_gainprm[mjNGAIN * id] * mju_norm3(&model.actuator_gear[6 * id]) -
                    1) < 1e-9;
  });
}

void AddJoints(const sim::World& world, Json& json) {
  const std::vector<JointSpec>& joints = world.robot.joints;
  for (const char* key : {"joints", "joint_units", "joint_modes"}) json[key] = Json::array();
  for (size_t i = 0; i < joints.size(); ++i) {
    json["joints"].push_back(joints[i].name);
    json["joint_units"].push_back(
        world.model->jnt_type[world.robot.joint_ids[i]] == mjJNT_SLIDE ? "m" : "rad");
    json["joint_modes"].push_back(kModeNames[static_cast<int>(joints[i].mode)]);
  }
  json["kp"] = Numbers(
      joints, [](const JointSpec& joint) { return joint.mode == Mode::kPosition ? joint.kp : 0; });
  json["kd"] = Numbers(
      joints, [](const JointSpec& joint) { return joint.mode == Mode::kTorque ? 0 : joint.kd; });
  json["default_pose"] = Numbers(joints, &JointSpec::default_position);
  json["lower_limit"] = Numbers(joints, &JointSpec::lower_limit);
  json["upper_limit"] = Numbers(joints, &JointSpec::upper_limit);
  json["speed_limit"] = Numbers(joints, &JointSpec::speed_limit);
  json["torque_limit"] = Numbers(joints, &JointSpec::torque_limit);
  json["lookahead_s"] = Numbers(joints, &JointSpec::lookahead_s);
  json["acceleration_limit"] = Numbers(joints, &JointSpec::acceleration_limit);
  json["jerk_limit"] = Numbers(joints, &JointSpec::jerk_limit);
  json["gravity_compensation"] = world.robot.compensates_gravity;
  json["held"] = Json::array();
  for (const JointSpec& output : world.robot.Outputs()) {
    if (output.is_held) json["held"].push_back(output.name);
  }
  json["actuators"] = Json::array();
  for (const JointSpec& actuator : world.robot.actuators)
    json["actuators"].push_back(actuator.name);
}

Json GateJson(const std::string& verdict, const std::optional<proto::GateReport>& report) {
  Json json = {{"verdict", verdict}, {"passed", verdict == policy::kPassedVerdict}};
  if (!report) return json;
  json["failed_checks"] = Json::array();
  for (const proto::GateCheck& check : report->checks()) {
    if (!check.passed()) json["failed_checks"].push_back(check.name());
  }
  json["conditions"] = report->conditions();
  json["overrides"] =
      std::vector<std::string>(report->overrides().begin(), report->overrides().end());
  json["loosened"] = std::vector<std::string>(report->loosened().begin(), report->loosened().end());
  return json;
}

}  // namespace

std::vector<OutputSpec> OutputsOf(const task::Task& task) {
  const sim::Robot& robot = task.world.robot;
  const auto has = [&robot](Mode mode) {
    return std::ranges::count(robot.joints, mode, &JointSpec::mode) > 0;
  };
  std::vector<OutputSpec> outputs;
  if (!robot.joints.empty())
    outputs.push_back({"joint_target", "position", "rad", Mode::kPosition});
  if (has(Mode::kVelocity))
    outputs.push_back({"joint_velocity_target", "velocity", "rad/s", Mode::kVelocity});
  if (has(Mode::kTorque)) outputs.push_back({"joint_torque", "torque", "N m", Mode::kTorque});
  if (!robot.actuators.empty())
    outputs.push_back(AreRotors(task.world) ? OutputSpec{"thrust", "force", "N", Mode::kControl}
                                            : OutputSpec{"actuator_control", "control",
                                                         "the model's", Mode::kControl});
  return outputs;
}

std::string PolicyJson(const Subject& subject, const policy::Deployment& deployment, int state_size,
                       const std::optional<proto::GateReport>& verdict) {
  const task::Task& task = *subject.trained;
  const sim::Robot& robot = task.world.robot;
  Json json = {{"format", kFormat},
               {"name", task.experiment().name()},
               {"software_version", SoftwareVersion()},
               {"weights_sha256", deployment.weights_sha256},
               {"samples", subject.checkpoint.totals().samples()},
               {"gate", GateJson(deployment.verdict, verdict)},
               {"control_period_s", task.world.period_s()}};
  json["sensor_latency_ms"] = Json::object();
  for (const auto& [channel, range] : LatenciesMs(task, subject.trained_conditions()))
    (channel == sim::kChannelNames[0] ? json["action_latency_ms"]
                                      : json["sensor_latency_ms"][channel]) =
        Json::array({range.low(), range.high()});
  json["state_size"] = state_size;
  if (task.motion) json["motion_length_s"] = task.motion->clip_steps() * task.world.period_s();
  json["inputs"] = Json::object();
  for (const policy::InputSpec& input : task.actor.spec.inputs) {
    json["inputs"][input.name] = {
        {"size", input.size}, {"unit", input.unit}, {"frame", input.frame}};
    if (const auto [height, width, channels] = input.image; channels > 0)
      json["inputs"][input.name]["shape"] = {height, width, channels};
  }
  json["inputs"]["state"] = {
      {"size", state_size}, {"unit", "1"}, {"frame", "zeros at the start, and then next_state"}};
  for (const OutputSpec& output : OutputsOf(task)) {
    const bool of_actuators = output.mode == Mode::kControl;
    json["outputs"][output.name] = {
        {"size", (of_actuators ? robot.actuators : robot.joints).size()},
        {"kind", output.kind},
        {"unit", output.unit},
        {"frame", of_actuators ? "actuators" : "joints"}};
  }
  json["outputs"]["next_state"] = {{"size", state_size}, {"kind", "state"}, {"unit", "1"}};
  const mjModel& model = *task.world.model;
  json["base_body"] = sim::NameSet::Of(model, mjOBJ_BODY).names()[robot.imu.frame.Body(model)];
  if (robot.imu.frame.type == mjOBJ_SITE)
    json["imu_site"] = sim::NameSet::Of(model, mjOBJ_SITE).names()[robot.imu.frame.id];
  AddJoints(task.world, json);
  const policy::SafetySpec& safety = deployment.safety;
  json["safety"] = {{"soft_start_s", safety.soft_start_s},
                    {"step_timeout_s", safety.step_timeout_s},
                    {"signal_timeout_s", safety.signal_timeout_s},
                    {"max_tilt_rad", safety.max_tilt_rad},
                    {"workspace_low_m", safety.workspace_low},
                    {"workspace_high_m", safety.workspace_high},
                    {"command_low", safety.command_low},
                    {"command_high", safety.command_high},
                    {"damping_scale", safety.damping_scale},
                    {"floating_base", safety.floats},
                    {"balances", safety.balances},
                    {"max_start_offset_rad", safety.max_start_offset}};
  return Text(json, 2);
}

std::string GoldenJson(const policy::Deployment& deployment,
                       const std::vector<OutputSpec>& outputs) {
  const policy::ControllerSpec& controller = deployment.policy.controller;
  Json steps = Json::array();
  std::span<const float> inputs = deployment.golden_inputs;
  for (std::span<const float> targets = deployment.golden_targets; !targets.empty();
       targets = targets.subspan(controller.joints.size())) {
    Json step = {{"inputs", Json::object()}};
    for (const policy::InputSpec& input : controller.inputs) {
      step["inputs"][input.name] = Numbers(inputs.first(input.size));
      inputs = inputs.subspan(input.size);
    }
    for (const OutputSpec& output : outputs) {
      for (size_t i = 0; i < controller.joints.size(); ++i) {
        const JointSpec& joint = controller.joints[i];
        if ((joint.mode == Mode::kControl) != (output.mode == Mode::kControl)) continue;
        step["outputs"][output.name].push_back(Number(joint.mode == output.mode ? targets[i]
                                                      : output.mode == Mode::kPosition
                                                          ? joint.default_position
                                                          : 0));
      }
    }
    steps.push_back(std::move(step));
  }
  return Text({{"format", kFormat}, {"steps", steps}}, -1);
}

}  // namespace landfall::transfer
