#include "runtime/runtime.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/joint.h"

namespace landfall::runtime {
namespace {

using policy::JointSpec;

constexpr float kUnset = std::numeric_limits<float>::quiet_NaN();
constexpr std::array<const char*, 3> kStateNames = {"starting", "running", "stopped"};

bool IsJoint(const JointSpec& output) { return output.mode != JointSpec::Mode::kControl; }

std::string NamesOf(const std::vector<JointSpec>& joints) {
  std::string names;
  for (const JointSpec& joint : joints) names += (names.empty() ? "" : ", ") + joint.name;
  return names;
}

}  // namespace

std::unique_ptr<Runtime> Runtime::Create(policy::Deployment deployment,
                                         const LandfallOptions& options, std::string& error) {
  if (!(options.limit_scale > 0 && options.limit_scale <= 1) || !(options.soft_start_s <= 600)) {
    error = "the limit scale must be over 0 and at most 1, and the soft start at most 600 s";
    return nullptr;
  }
  if (options.soft_start_s >= 0) deployment.safety.soft_start_s = options.soft_start_s;
  std::unique_ptr<Runtime> runtime(new Runtime(std::move(deployment), options.limit_scale));
  std::vector<const char*> names;
  for (const JointSpec& joint : runtime->deployment_.policy.controller.joints)
    names.push_back(joint.name.c_str());
  if (options.joint_names != nullptr)
    names.assign(options.joint_names, options.joint_names + std::max(0, options.joint_count));
  if (!runtime->Bind(names, error) ||
      (options.log_path != nullptr && !runtime->OpenLog(options, error)))
    return nullptr;
  return runtime;
}

Runtime::Runtime(policy::Deployment deployment, float limit_scale)
    : deployment_(std::move(deployment)),
      safety_(deployment_.policy.controller, deployment_.safety, limit_scale),
      targets_(deployment_.policy.controller.joints.size()),
      commands_(targets_.size()) {
  const policy::ControllerSpec& controller = deployment_.policy.controller;
  if (!deployment_.policy.actor.layers.empty()) runner_.emplace(deployment_.policy);
  for (const policy::InputSpec& input : controller.inputs) AddInput(input, true);
  if (!runner_)
    AddInput({"joint_target", static_cast<int>(targets_.size()), "SI", "joints and actuators"},
             true);
  // The safety layer needs these even where the policy does not.
  if (const int joints = static_cast<int>(std::ranges::count_if(controller.joints, IsJoint));
      joints > 0) {
    AddInput({"joint_pos", joints, "rad", "joints"}, true);
    AddInput({"joint_vel", joints, "rad/s", "joints"}, true);
    AddInput({"joint_torque", joints, "N m", "joints"}, false);
  }
  if (deployment_.safety.max_tilt_rad > 0)
    AddInput({"base_quat", 4, "1", "w x y z, base to world"}, true);
  for (const Input& input : inputs_)
    described_inputs_.push_back({input.spec.name.c_str(), input.spec.size, input.spec.unit.c_str(),
                                 input.spec.frame.c_str(), input.required ? 1 : 0});
  measured_ = {ValuesOf("joint_pos"), ValuesOf("joint_vel"), ValuesOf("base_quat"),
               ValuesOf("command")};
  Reset();
}

void Runtime::AddInput(const policy::InputSpec& spec, bool required) {
  if (!ValuesOf(spec.name).empty()) return;
  const bool is_onboard = spec.name.starts_with("joint_") || spec.name.starts_with("base_");
  inputs_.push_back(
      {spec, required,
       is_onboard ? deployment_.safety.step_timeout_s : deployment_.safety.signal_timeout_s,
       values_.size()});
  values_.resize(values_.size() + spec.size);
}

std::span<const float> Runtime::ValuesOf(std::string_view name) const {
  for (const Input& input : inputs_) {
    if (input.spec.name == name) return std::span(values_).subspan(input.start, input.spec.size);
  }
  return {};
}

bool Runtime::Bind(std::span<const char* const> names, std::string& error) {
  const std::vector<JointSpec>& joints = deployment_.policy.controller.joints;
  for (const char* given : names) {
    const std::string name = given != nullptr ? given : "";
    const size_t index = std::ranges::find(joints, name, &JointSpec::name) - joints.begin();
    if (index == joints.size() || std::ranges::count(output_order_, index) > 0) {
      error = "the joint '" + name +
              (index == joints.size() ? "' is not one of the policy's: " + NamesOf(joints)
                                      : "' is named twice");
      return false;
    }
    output_order_.push_back(index);
    if (IsJoint(joints[index])) joint_order_.push_back(index);
    joints_.push_back(ToC(joints[index]));
  }
  for (size_t index = 0; index < joints.size(); ++index) {
    if (std::ranges::count(output_order_, index) > 0) continue;
    error = "the policy's joint '" + joints[index].name + "' is not among yours";
    return false;
  }
  return true;
}

bool Runtime::OpenLog(const LandfallOptions& options, std::string& error) {
  const policy::ControllerSpec& controller = deployment_.policy.controller;
  std::vector<std::string> columns;
  for (const Input& input : inputs_) {
    for (int i = 0; i < input.spec.size; ++i)
      columns.push_back(
          input.spec.name + "." +
          (input.spec.frame.starts_with("joints") ? controller.joints[i].name : std::to_string(i)));
  }
  for (const Input& input : inputs_) columns.push_back("age_s." + input.spec.name);
  for (const JointSpec& joint : controller.joints) {
    for (const char* part : {"wanted.", "target.", "kp.", "kd."})
      columns.push_back(part + joint.name);
  }
  const std::string title = "landfall log; format 1; period_s " +
                            std::to_string(controller.period_s) + "; limit_scale " +
                            std::to_string(options.limit_scale) + "; weights_sha256 " +
                            (runner_ ? deployment_.weights_sha256 : "none");
  log_ = Log::Open(options.log_path, title, columns, options.log_waits != 0, error);
  return log_ != nullptr;
}

bool Runtime::SetInput(std::string_view name, std::span<const float> values, double time_s) {
  for (Input& input : inputs_) {
    if (input.spec.name != name || std::ssize(values) != input.spec.size) continue;
    const std::vector<size_t>& order = input.spec.frame == "joints" ? joint_order_ : output_order_;
    const bool is_ordered = input.spec.frame.starts_with("joints") && order.size() == values.size();
    for (size_t i = 0; i < values.size(); ++i)
      values_[input.start + (is_ordered ? order[i] : i)] = values[i];
    input.time_s = time_s;
    return true;
  }
  return false;
}

void Runtime::WatchInputs(double time_s) {
  for (const Input& input : inputs_) {
    if (!input.required) continue;
    const char* name = input.spec.name.c_str();
    if (std::isnan(input.time_s)) safety_.Stop("missing_input", "%s has not been set", name);
    if (!std::ranges::all_of(std::span(values_).subspan(input.start, input.spec.size),
                             [](float value) { return std::isfinite(value); }))
      safety_.Stop("not_finite", "%s has a value that is not a finite number", name);
    // One from the future is on another clock.
    if (const double age_s = time_s - input.time_s; !(std::abs(age_s) <= input.timeout_s))
      safety_.Stop("late_input", "%s is %.1f ms old; the limit is %.1f", name, 1000 * age_s,
                   1000 * input.timeout_s);
  }
}

void Runtime::ComputeTargets() {
  if (runner_) {
    runner_->Step(values_, targets_);
  } else {
    std::copy_n(values_.begin(), targets_.size(), targets_.begin());
  }
}

LandfallState Runtime::Step(double time_s, LandfallMotorCommand* commands) {
  if (stop_requested_) safety_.Stop("requested", "%s", "a stop was requested");
  WatchInputs(time_s);
  safety_.Watch(time_s, measured_);
  if (safety_.state() == LANDFALL_STATE_RUNNING) {
    ComputeTargets();
  } else {
    std::ranges::fill(targets_, kUnset);
  }
  safety_.Command(targets_, measured_, commands_);
  for (size_t i = 0; i < output_order_.size(); ++i) commands[i] = commands_[output_order_[i]];
  if (log_ != nullptr) Record(time_s);
  return safety_.state();
}

void Runtime::Record(double time_s) {
  const std::span<float> row = log_->Begin(time_s, kStateNames[safety_.state()]);
  if (row.empty()) return;
  float* out = std::ranges::copy(values_, row.data()).out;
  for (const Input& input : inputs_) *out++ = static_cast<float>(time_s - input.time_s);
  for (size_t i = 0; i < commands_.size(); ++i) {
    // At most one of the three is not 0.
    const LandfallMotorCommand& sent = commands_[i];
    for (const float value :
         {targets_[i], sent.position + sent.velocity + sent.torque, sent.kp, sent.kd})
      *out++ = value;
  }
  log_->Commit();
}

void Runtime::Infer(float* targets) {
  ComputeTargets();
  for (size_t i = 0; i < output_order_.size(); ++i) targets[i] = targets_[output_order_[i]];
}

void Runtime::Reset() {
  stop_requested_ = false;
  safety_.Reset();
  if (runner_) runner_->Reset();
  std::ranges::fill(values_, kUnset);
  for (Input& input : inputs_) input.time_s = kUnset;
}

}  // namespace landfall::runtime
