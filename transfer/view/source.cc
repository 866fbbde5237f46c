#include "transfer/view/source.h"

#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "common/base/files.h"
#include "common/config/shipped.h"
#include "policy/file/policy_file.h"
#include "task/rollout/actor.h"
#include "task/rollout/checkpoint_migration.h"
#include "transfer/eval/safety_limits.h"
#include "transfer/export/export.h"

namespace landfall::transfer {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestPolicyBytes = size_t{1} << 30;

policy::Policy IdlePolicy(const task::Task& task) {
  const auto log_std = static_cast<float>(std::log(task.experiment().network().initial_std()));
  policy::Policy policy{.controller = task.actor.spec,
                        .actor = task::DescribeActor(task.experiment(), task.actor.spec),
                        .log_std = std::vector(task.action_size(), log_std)};
  for (policy::graph::Node& node : policy.actor.nodes) {
    if (node.op == policy::graph::Op::kParameter) node.values.resize(node.size());
  }
  return policy;
}

absl::StatusOr<Source> LoadExperiment(const SubjectOptions& options) {
  Source source;
  ABSL_ASSIGN_OR_RETURN(source.scenario,
                        LoadScenario(options.run, options.overrides, options.stage));
  source.scenario.version.set_policy(policy::EncodePolicy(IdlePolicy(*source.scenario.task)));
  return source;
}

absl::StatusOr<Source> LoadExport(const SubjectOptions& options) {
  std::error_code missing;
  const fs::path given = options.run;
  const fs::path file = fs::is_directory(given, missing) ? given / policy::kDeploymentFile : given;
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kLargestPolicyBytes));
  std::string error;
  const auto deployment = policy::DecodeDeployment(bytes, error);
  if (!deployment) return absl::InvalidArgumentError(file.string() + ": " + error);
  Source source{.weights_sha256 = deployment->weights_sha256};
  ABSL_ASSIGN_OR_RETURN(source.scenario,
                        LoadScenario(file.parent_path() / kSimulationFolder / "experiment.yaml",
                                     options.overrides, options.stage));
  // The controller in an export of release 0.1 needs the same migration as that in a checkpoint.
  proto::Checkpoint holder;
  holder.add_versions()->set_policy(policy::EncodePolicy(deployment->policy));
  rollout::MigrateCheckpoint(rollout::TaskSpec::Of(source.scenario.task), holder);
  source.scenario.version.set_policy(holder.versions(0).policy());
  ABSL_RETURN_IF_ERROR(
      rollout::Actor::Create(*source.scenario.task, source.scenario.version).status());
  return source;
}

}  // namespace

SourceKind KindOfSource(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing))
    return fs::exists(path / policy::kDeploymentFile, missing) ? SourceKind::kExport
                                                               : SourceKind::kRun;
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".landfall") return SourceKind::kExport;
  // A missing path with a folder in it is more likely a run than a shipped experiment.
  if (extension.empty() && !fs::exists(path, missing)) {
    const bool is_shipped = fs::exists(config::FindExperiment({}, path).value_or(path), missing);
    return path.has_parent_path() && !is_shipped ? SourceKind::kRun : SourceKind::kExperiment;
  }
  return extension == ".yaml" || extension == ".yml" ? SourceKind::kExperiment : SourceKind::kLog;
}

absl::StatusOr<Source> LoadSource(const SubjectOptions& options) {
  const SourceKind kind = KindOfSource(options.run);
  if (kind == SourceKind::kRun) {
    ABSL_ASSIGN_OR_RETURN(const Subject subject, LoadAnySubject(options));
    return Source{subject.scenario, subject.checkpoint.weights_sha256(),
                  subject.checkpoint.totals().samples()};
  }
  if (kind == SourceKind::kLog)
    return absl::InvalidArgumentError(
        options.run + " is not a run's folder, an export or an experiment's .yaml file");
  if (options.checkpoint != "latest" || !options.conditions.empty())
    return absl::InvalidArgumentError("--checkpoint and --conditions are only for a run, and " +
                                      options.run + " is not one");
  ABSL_ASSIGN_OR_RETURN(
      Source source, kind == SourceKind::kExport ? LoadExport(options) : LoadExperiment(options));
  if (options.guarded) {
    ABSL_ASSIGN_OR_RETURN(const policy::SafetySpec limits, SafetyLimitsOf(source.scenario));
    source.scenario.safety = policy::EncodeSafety(limits);
  }
  return source;
}

}  // namespace landfall::transfer
