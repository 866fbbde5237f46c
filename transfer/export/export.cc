#include "transfer/export/export.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/output_folder.h"
#include "common/base/text.h"
#include "policy/file/policy_file.h"
#include "task/environment/environment.h"
#include "task/rollout/evaluation_runner.h"
#include "transfer/eval/safety_limits.h"
#include "transfer/eval/surroundings.h"
#include "transfer/export/description.h"
#include "transfer/gate/verdict.h"

namespace landfall::transfer {
namespace {

namespace fs = std::filesystem;

constexpr size_t kGoldenSteps = 32;

absl::Status CheckInputs(const task::Task& task) {
  std::vector<std::string> privileged;
  std::vector<std::string> taken = {"state", "next_state"};
  for (const OutputSpec& output : OutputsOf(task)) taken.push_back(output.name);
  for (const policy::InputSpec& input : task.actor.spec.inputs) {
    if (input.privileged) privileged.push_back(Quoted(input.name));
    if (std::ranges::count(taken, input.name) > 0)
      return absl::FailedPreconditionError(
          absl::StrCat("the policy reads ", Quoted(input.name),
                       ", a name that the exported graph needs for another tensor; rename it, and "
                       "train with --warm-start"));
    taken.push_back(input.name);
  }
  if (privileged.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the policy reads ", absl::StrJoin(privileged, ", "),
                   ", which only a simulator has. Move each such input to observations.critic and "
                   "train again; or, if the robot can measure it, make it a `measurable` signal "
                   "with its noise and delay, and train with --warm-start"));
}

std::string VerdictWord(const std::optional<proto::GateReport>& verdict) {
  if (!verdict) return "not run";
  if (!verdict->passed()) return "failed";
  return IsPlainPass(*verdict) ? policy::kPassedVerdict : "passed with changes";
}

absl::Status RecordGoldenSteps(const Scenario& scenario, policy::Deployment& deployment) {
  ABSL_ASSIGN_OR_RETURN(const rollout::Actor actor,
                        rollout::Actor::Create(*scenario.task, scenario.version));
  rollout::EvaluationRunner runner(scenario.task);
  std::vector<float> last_inputs;
  size_t watched = 0;
  runner.set_watcher([&](task::Environment& environment, sim::State /*state*/) {
    if (watched > 0 && watched <= kGoldenSteps) {
      std::ranges::copy(last_inputs, std::back_inserter(deployment.golden_inputs));
      std::ranges::copy(environment.targets(), std::back_inserter(deployment.golden_targets));
    }
    ++watched;
    last_inputs.assign(environment.inputs().begin(), environment.inputs().end());
  });
  proto::EvaluationUnit unit;
  unit.set_episodes(1);
  return runner.Run(actor, unit).status();
}

std::vector<std::string> Warnings(const std::optional<proto::GateReport>& verdict) {
  if (!verdict) return {"the gate has not judged these weights; run `landfall gate` first"};
  std::vector<std::string> warnings(verdict->warnings().begin(), verdict->warnings().end());
  for (const proto::GateCheck& check : verdict->checks()) {
    if (!check.passed() || check.skipped())
      warnings.push_back(absl::StrCat(check.skipped() ? "the gate skipped its check `"
                                                      : "these weights failed the gate's check `",
                                      check.name(), "`: ", check.message()));
  }
  if (!verdict->loosened().empty())
    warnings.push_back("the gate or the safety limits were loosened: " +
                       absl::StrJoin(verdict->loosened(), "; "));
  if (!verdict->overrides().empty())
    warnings.push_back("the gate ran in other conditions than the run's: " +
                       absl::StrJoin(verdict->overrides(), "; "));
  return warnings;
}

}  // namespace

absl::StatusOr<proto::ExportReport> Export(const SubjectOptions& options, const fs::path& folder) {
  for (const std::string& change : options.overrides) {
    if (!change.starts_with("safety"))
      return absl::InvalidArgumentError("--set " + Quoted(change) +
                                        ": an export can change only the keys under safety");
  }
  ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadSubject(options));
  const task::Task& task = *subject.trained;
  ABSL_RETURN_IF_ERROR(CheckInputs(task));
  ABSL_ASSIGN_OR_RETURN(const OutputFolder out, OutputFolder::Claim(folder, "export"));
  const std::string& hash = subject.checkpoint.weights_sha256();
  ABSL_ASSIGN_OR_RETURN(const policy::SafetySpec safety, SafetyLimitsOf(subject.scenario));
  ABSL_ASSIGN_OR_RETURN(const auto unguarded, UnguardedContacts(subject.scenario));
  const store::RunFolder run(options.run);
  ABSL_ASSIGN_OR_RETURN(auto verdict, ReadVerdict(run, hash, safety));
  if (verdict && subject.is_edited && std::ranges::count(verdict->overrides(), kEditedRun) == 0)
    verdict->add_overrides(kEditedRun);

  std::string error;
  policy::Deployment deployment{.policy = subject.Policy(),
                                .safety = safety,
                                .weights_sha256 = hash,
                                .verdict = VerdictWord(verdict)};
  ABSL_RETURN_IF_ERROR(RecordGoldenSteps(subject.scenario, deployment));
  if (!policy::PassesGoldenSteps(deployment, error))
    return absl::InternalError("the policy cannot be exported: " + error);
  const std::vector<OutputSpec> outputs = OutputsOf(task);
  const OnnxModel onnx = BuildOnnx(deployment.policy, outputs, hash);

  // An interrupted export lacks some of these files, but never mixes two policies.
  const std::vector<std::pair<std::string, std::string>> files = {
      {"policy.onnx", onnx.bytes},
      {"policy.json", PolicyJson(subject, deployment, onnx.state_size, verdict)},
      {"golden.json", GoldenJson(deployment, outputs)},
      {policy::kDeploymentFile, policy::EncodeDeployment(deployment)}};
  ABSL_RETURN_IF_ERROR(run.KeepCheckpoint(subject.checkpoint));
  NamedFiles all = store::ExperimentFiles(task.bundle, kSimulationFolder);
  all.insert(all.end(), files.begin(), files.end());
  ABSL_RETURN_IF_ERROR(out.Write(all));
  proto::ExportReport report;
  for (const auto& [name, contents] : files) report.add_files(name);
  report.set_folder(folder.string());
  report.set_weights_sha256(hash);
  report.set_verdict(deployment.verdict);
  for (const std::string& warning : Warnings(verdict)) report.add_warnings(warning);
  for (const std::string& warning : unguarded) report.add_warnings(warning);
  return report;
}

}  // namespace landfall::transfer
