// The C API. No exception crosses it.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <sstream>

#include "landfall/runtime.h"
#include "policy/controller/features.h"
#include "policy/controller/interpolator.h"
#include "policy/file/policy_file.h"
#include "runtime/joint.h"
#include "runtime/runtime.h"

struct LandfallRuntime {
  std::unique_ptr<landfall::runtime::Runtime> self;
};

namespace landfall::runtime {
namespace {

namespace fs = std::filesystem;
using policy::Deployment;

constexpr size_t kMostFileBytes = size_t{256} << 20;

std::optional<Deployment> Read(fs::path path, std::string& error) {
  std::error_code failure;
  if (fs::is_directory(path, failure)) path /= policy::kDeploymentFile;
  const size_t size = fs::file_size(path, failure);
  std::optional<Deployment> deployment;
  if (failure) {
    error = failure.message() + "; give the folder that `landfall export` wrote, or its " +
            policy::kDeploymentFile;
  } else if (size > kMostFileBytes) {
    error = "the file is too large to be a policy: the limit is " +
            std::to_string(kMostFileBytes >> 20) + " MiB";
  } else if (std::string bytes(size, 0);
             std::ifstream(path, std::ios::binary)
                 .read(bytes.data(), static_cast<std::streamsize>(size))) {
    deployment = policy::DecodeDeployment(bytes, error);
  } else {
    error = std::strerror(errno);
  }
  if (!deployment) error = path.string() + ": " + error;
  return deployment;
}

std::string OutOfRange(const std::string& name, double value, const char* allowed) {
  std::ostringstream text;
  text << name << " is " << value << "; it must be " << allowed;
  return text.str();
}

// Returns what is wrong with a joint that the caller described, or an empty string. The fields have
// their names in LandfallJoint.
std::string ProblemWithJoint(const policy::JointSpec& joint) {
  if (joint.mode > policy::JointSpec::Mode::kControl)
    return OutOfRange("mode", static_cast<int>(joint.mode), "a LandfallMode");
  for (const auto& [name, value] : {std::pair("kp", joint.kp),
                                    {"kd", joint.kd},
                                    {"default_position", joint.default_position}}) {
    if (!std::isfinite(value)) return OutOfRange(name, value, "finite");
  }
  if (!(joint.lower_limit <= joint.upper_limit))
    return OutOfRange("lower_limit", joint.lower_limit, "at most upper_limit");
  for (const auto& [name, value] : {std::pair("speed_limit", joint.speed_limit),
                                    {"acceleration_limit", joint.acceleration_limit},
                                    {"jerk_limit", joint.jerk_limit}}) {
    if (!(value > 0)) return OutOfRange(name, value, "above 0, or INFINITY for no limit");
  }
  for (const auto& [name, value] :
       {std::pair("torque_limit", joint.torque_limit), {"lookahead_s", joint.lookahead_s}}) {
    if (!(value >= 0)) return OutOfRange(name, value, "at least 0");
  }
  return "";
}

// Returns what is wrong with the arguments of landfall_open_joints, or an empty string.
std::string ProblemWithArguments(const policy::ControllerSpec& controller) {
  if (!(controller.period_s > 0))
    return OutOfRange("the control period in seconds", controller.period_s, "above 0");
  if (controller.joints.empty() || controller.joints.size() > policy::kMostParts) {
    return "the number of joints is " + std::to_string(controller.joints.size()) +
           "; it must be from 1 to " + std::to_string(policy::kMostParts);
  }
  bool follows_actuator = false;
  for (const policy::JointSpec& joint : controller.joints) {
    if (const std::string problem = ProblemWithJoint(joint); !problem.empty())
      return "the joint '" + joint.name + "': " + problem;
    const bool is_actuator = joint.mode == policy::JointSpec::Mode::kControl;
    if (follows_actuator && !is_actuator)
      return "the joint '" + joint.name + "' comes after an actuator; actuators must come last";
    follows_actuator = is_actuator;
  }
  return policy::Controller::IsValid(controller) ? "" : "the joints do not make a valid controller";
}

std::optional<Deployment> WithoutPolicy(std::span<const LandfallJoint> joints, double period_s,
                                        bool floats, std::string& error) {
  // These are the defaults of an experiment's `safety`, except that the step timeout is at least
  // 50 ms.
  Deployment deployment{
      .safety = {.soft_start_s = 2,
                 .step_timeout_s = static_cast<float>(std::max(3 * period_s, 0.05)),
                 .signal_timeout_s = 0.5,
                 .max_tilt_rad = floats ? std::numbers::pi_v<float> / 3 : 0,
                 .floats = floats,
                 .damping_scale = 4},
      .verdict = "not run"};
  policy::ControllerSpec& controller = deployment.policy.controller;
  controller = {.period_s = period_s, .action_clip = 1};
  for (const LandfallJoint& joint : joints)
    controller.joints.emplace_back(FromC(joint)).name = joint.name != nullptr ? joint.name : "";
  error = ProblemWithArguments(controller);
  if (!error.empty()) return std::nullopt;
  return deployment;
}

template <typename Load>
LandfallRuntime* Open(Load load, const LandfallOptions* given, char* error, size_t error_size) {
  std::string reason =
      "LandfallOptions.size is not one that this library knows; initialize the options with "
      "LANDFALL_DEFAULT_OPTIONS, from the header of this release or an earlier one";
  try {
    // A caller that was compiled against an earlier release gives fewer fields.
    LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
    const bool is_known = given == nullptr || given->size == sizeof(options) ||
                          given->size == offsetof(LandfallOptions, robot);
    if (given != nullptr && is_known) std::memcpy(&options, given, given->size);
    std::optional<Deployment> deployment = is_known ? load(reason) : std::nullopt;
    if (auto runtime =
            deployment ? Runtime::Create(*std::move(deployment), options, reason) : nullptr)
      return new LandfallRuntime{std::move(runtime)};
  } catch (const std::exception& failure) {
    reason = failure.what();
  }
  if (error != nullptr) std::snprintf(error, error_size, "%s", reason.c_str());
  return nullptr;
}

template <typename T>
const T* ItemOf(const std::vector<T>& items, int index) {
  return index >= 0 && index < std::ssize(items) ? &items[index] : nullptr;
}

}  // namespace
}  // namespace landfall::runtime

using landfall::runtime::ItemOf;
using landfall::runtime::Open;

LandfallRuntime* landfall_open(const char* path, const LandfallOptions* options, char* error,
                               size_t error_size) {
  return Open(
      [=](std::string& reason) {
        return landfall::runtime::Read(path != nullptr ? path : "", reason);
      },
      options, error, error_size);
}

LandfallRuntime* landfall_open_joints(const LandfallJoint* joints, int joint_count, double period_s,
                                      int floating_base, const LandfallOptions* options,
                                      char* error, size_t error_size) {
  const std::span all(joints, std::max(0, joint_count));
  return Open(
      [=](std::string& reason) {
        return landfall::runtime::WithoutPolicy(all, period_s, floating_base != 0, reason);
      },
      options, error, error_size);
}

long landfall_close(LandfallRuntime* runtime) {
  const std::unique_ptr<LandfallRuntime> owned(runtime);
  return owned != nullptr ? owned->self->FinishLog() : 0;
}

double landfall_control_period_s(const LandfallRuntime* runtime) {
  return runtime->self->deployment().policy.controller.period_s;
}

const char* landfall_weights_sha256(const LandfallRuntime* runtime) {
  return runtime->self->deployment().weights_sha256.c_str();
}

const char* landfall_verdict(const LandfallRuntime* runtime) {
  return runtime->self->deployment().verdict.c_str();
}

int landfall_floating_base(const LandfallRuntime* runtime) {
  return runtime->self->deployment().safety.floats ? 1 : 0;
}

int landfall_joint_count(const LandfallRuntime* runtime) {
  return static_cast<int>(runtime->self->joints().size());
}

const LandfallJoint* landfall_joint(const LandfallRuntime* runtime, int index) {
  return ItemOf(runtime->self->joints(), index);
}

int landfall_input_count(const LandfallRuntime* runtime) {
  return static_cast<int>(runtime->self->inputs().size());
}

const LandfallInput* landfall_input(const LandfallRuntime* runtime, int index) {
  return ItemOf(runtime->self->inputs(), index);
}

const LandfallCommandValue* landfall_command_value(const LandfallRuntime* runtime, int index) {
  return ItemOf(runtime->self->command_values(), index);
}

int landfall_action_count(const LandfallRuntime* runtime) {
  return static_cast<int>(runtime->self->action_names().size());
}

const char* landfall_action_name(const LandfallRuntime* runtime, int index) {
  const std::string* name = ItemOf(runtime->self->action_names(), index);
  return name != nullptr ? name->c_str() : nullptr;
}

int landfall_correct(LandfallRuntime* runtime, const float* action, int size) {
  return action != nullptr && size > 0 && runtime->self->Correct(std::span(action, size)) ? 0 : -1;
}

int landfall_set_input(LandfallRuntime* runtime, const char* name, const float* values, int size,
                       double time_s) {
  return name != nullptr && values != nullptr && size > 0 &&
                 runtime->self->SetInput(name, std::span(values, size), time_s)
             ? 0
             : -1;
}

LandfallState landfall_step(LandfallRuntime* runtime, double time_s,
                            LandfallMotorCommand* commands) {
  return runtime->self->Step(time_s, commands);
}

LandfallPhase landfall_phase(const LandfallRuntime* runtime) {
  return runtime->self->safety().phase();
}

void landfall_finish(LandfallRuntime* runtime) { runtime->self->RequestFinish(); }

void landfall_stop(LandfallRuntime* runtime) { runtime->self->RequestStop(); }

void landfall_raise(LandfallRuntime* runtime, int at_once, const char* rule, const char* message) {
  // A finding without a name would not count as raised.
  runtime->self->Raise(at_once != 0, rule != nullptr && rule[0] != 0 ? rule : "raised",
                       message != nullptr ? message : "");
}

const char* landfall_stop_reason(const LandfallRuntime* runtime) {
  return runtime->self->safety().cause().reason();
}

const char* landfall_stop_message(const LandfallRuntime* runtime) {
  return runtime->self->safety().cause().message();
}

const char* landfall_warning(const LandfallRuntime* runtime) {
  return runtime->self->safety().warning().message();
}

void landfall_reset(LandfallRuntime* runtime) { runtime->self->Reset(); }

void landfall_infer(LandfallRuntime* runtime, float* targets) { runtime->self->Infer(targets); }

void landfall_interpolate(const LandfallJoint* joint, double target, double period_s,
                          LandfallSetpoint* setpoint) {
  landfall::policy::Setpoint moved{setpoint->position, setpoint->velocity, setpoint->acceleration};
  landfall::policy::Interpolate(landfall::runtime::FromC(*joint), target, period_s, moved);
  *setpoint = {moved.position, moved.velocity, moved.acceleration};
}
