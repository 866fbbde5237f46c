#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "landfall/runtime.h"
#include "policy/file/deployment.h"
#include "runtime/log.h"
#include "runtime/safety/layer.h"

namespace landfall::runtime {

// The object behind the C API's LandfallRuntime; landfall/runtime.h describes the calls. It
// converts between the caller's order of the joints and the controller's.
class Runtime {
 public:
  // Returns null on failure, with the reason in `error`. If the deployment's policy has no layers,
  // the runtime takes its targets from the input "joint_target".
  static std::unique_ptr<Runtime> Create(policy::Deployment deployment,
                                         const LandfallOptions& options, std::string& error);

  [[nodiscard]] const policy::Deployment& deployment() const { return deployment_; }
  [[nodiscard]] const std::vector<LandfallJoint>& joints() const { return joints_; }
  [[nodiscard]] const std::vector<LandfallInput>& inputs() const { return described_inputs_; }
  [[nodiscard]] const std::vector<LandfallCommandValue>& command_values() const {
    return command_values_;
  }
  [[nodiscard]] const std::vector<std::string>& action_names() const { return action_names_; }
  [[nodiscard]] const SafetyLayer& safety() const { return safety_; }

  bool SetInput(std::string_view name, std::span<const float> values, double time_s);
  bool Correct(std::span<const float> action);
  LandfallState Step(double time_s, LandfallMotorCommand* commands);
  void Infer(float* targets);
  void RequestFinish() { finish_requested_ = true; }
  void RequestStop() { stop_requested_ = true; }
  void Raise(bool at_once, const char* rule, const char* message) {
    (at_once ? safety_.stop() : safety_.finish()).Raise(rule, "%s", message);
  }
  void Reset();
  long FinishLog() { return log_ != nullptr ? log_->Finish() : 0; }

 private:
  struct Input {
    policy::InputSpec spec;
    bool required;
    float timeout_s;
    // The index of this input's first value in `values_`.
    size_t start;
    // When the input was measured, or NaN until it is first set.
    double time_s = 0;
  };

  // `limits` is the policy's controller, with the limits that the robot declares.
  Runtime(policy::Deployment deployment, policy::ControllerSpec limits, std::vector<size_t> order,
          const LandfallOptions& options);
  void AddInput(const policy::InputSpec& spec, bool required);
  [[nodiscard]] std::span<const float> ValuesOf(std::string_view name) const;
  bool OpenLog(const LandfallOptions& options, std::string& error);
  void WatchInputs(double time_s);
  void WatchScans();
  void ComputeTargets(std::span<const float> inputs);
  void Record(double time_s);

  const policy::Deployment deployment_;
  std::optional<policy::PolicyRunner> runner_;
  SafetyLayer safety_;
  bool dry_run_;
  // The steps that the policy has taken since the last reset.
  int64_t policy_steps_ = 0;
  std::atomic<bool> finish_requested_ = false;
  std::atomic<bool> stop_requested_ = false;
  std::unique_ptr<Log> log_;
  std::vector<std::string> action_names_;
  // An operator's action for the next step, or empty.
  std::vector<float> correction_;

  // The policy's inputs come first, in the policy's order.
  std::vector<Input> inputs_;
  std::vector<LandfallInput> described_inputs_;
  std::vector<LandfallCommandValue> command_values_;
  // The values of all inputs, as the caller set them.
  std::vector<float> values_;
  // The same values as the policy reads them, with the command that the safety layer allows.
  std::vector<float> allowed_values_;
  Measured measured_;
  // These map the caller's index to the controller's: for all outputs, and for the joints without
  // the actuators.
  std::vector<size_t> output_order_;
  std::vector<size_t> joint_order_;
  std::vector<LandfallJoint> joints_;
  // The targets and the commands are in the controller's order.
  std::vector<float> targets_;
  std::vector<LandfallMotorCommand> commands_;
};

}  // namespace landfall::runtime
