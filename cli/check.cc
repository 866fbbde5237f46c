#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/check/describe.h"
#include "cli/check/model_changes.h"
#include "cli/check/pose_check.h"
#include "cli/check/preflight.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/telemetry/progress.h"
#include "task/curriculum/curriculum_spec.h"
#include "task/rollout/load.h"
#include "transfer/eval/surroundings.h"

namespace landfall::cli {
namespace {

Rows TrainingRows(const proto::CheckReport& report) {
  return {{"engine", absl::StrCat(report.engine(), ": ", report.engine_reason())},
          {"observations", absl::StrCat(report.actor_observations(), " for the actor, ",
                                        report.critic_observations(), " for the critic")},
          {"stages", absl::StrCat(report.stages())},
          {"environments",
           absl::StrCat(WithCommas(report.envs()), ", with ",
                        WithCommas(report.state_bytes_per_env()), " bytes of state each")},
          {"shards",
           absl::StrCat(report.shards(), ", so a run can use at most that many worker threads")},
          {"budget", absl::StrCat(WithCommas(report.updates()), " updates of ",
                                  WithCommas(report.batch_samples()), " samples")},
          {"memory", absl::StrCat("about ", WithCommas(1 + (report.learner_batch_bytes() >> 20)),
                                  " MiB of batches in the learner")}};
}

std::string CheckText(const proto::CheckReport& report, bool is_rig) {
  Rows rows = {
      {"robot", absl::StrFormat("%d driven joints%s, %.4g kg", report.joints_size(),
                                report.actuators().empty()
                                    ? ""
                                    : absl::StrCat(" and ", report.actuators_size(), " actuators"),
                                report.mass_kg())},
      {"control", absl::StrFormat("%.4g Hz, with %d physics step%s per control step",
                                  1 / report.control_period_s(), report.substeps(),
                                  report.substeps() == 1 ? "" : "s")},
  };
  if (!is_rig) std::ranges::move(TrainingRows(report), std::back_inserter(rows));
  rows.push_back(
      {"timestep", absl::StrFormat("the gains are at %.0f%% of the timestep's stability limit",
                                   100 * report.integration_load())});
  Rows rewards = {{"reward per second", "zero actions", "random actions"}};
  for (const proto::RewardSize& reward : report.rewards()) {
    rewards.push_back({"  " + reward.name(), absl::StrFormat("% .3f", reward.still()),
                       absl::StrFormat("% .3f", reward.random())});
  }
  if (!report.rewards().empty()) {
    rows.push_back(
        {"speed", absl::StrCat("about ", telemetry::ShortCount(report.samples_per_thread_second()),
                               " samples/s per worker thread on this machine")});
  }
  std::string text = absl::StrCat(report.name(), "\n", Table(rows, "  "),
                                  report.rewards().empty() ? "" : Table(rewards));
  if (!report.held_joints().empty())
    absl::StrAppend(&text, "held still: ", absl::StrJoin(report.held_joints(), ", "), "\n");
  if (!report.passive_joints().empty())
    absl::StrAppend(&text, "passive: ", absl::StrJoin(report.passive_joints(), ", "), "\n");
  for (const proto::ModelChange& change : report.model_changes()) {
    absl::StrAppend(&text, "changed: ", change.message(),
                    change.key().empty() ? "" : absl::StrCat(" (", change.key(), ")"), "\n");
  }
  for (const std::string& repair : report.repairs())
    absl::StrAppend(&text, "repaired: ", repair, "\n");
  for (const proto::Finding& finding : report.findings())
    absl::StrAppend(&text, finding.fatal() ? "problem: " : "warning: ", finding.message(), "\n");
  if (report.findings().empty()) text += is_rig ? "ready to fit\n" : "ready to train\n";
  return text;
}

struct Check {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("experiment", "FILE", experiment,
                           "An experiment's YAML file, or the name of a shipped experiment");
    arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the file; may be repeated");
    arguments.Flag("--strict", strict, "Exit with 1 on warnings as well as on problems");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                          config::ReadExperimentFile(experiment, overrides));
    ABSL_ASSIGN_OR_RETURN(const proto::CheckReport report, TryOut(file));
    output.Print(report, CheckText(report, file.is_rig));
    const bool fails = std::ranges::any_of(
        report.findings(),
        [this](const proto::Finding& finding) { return strict || finding.fatal(); });
    return fails ? absl::AbortedError(
                       "the experiment did not pass the check; see the findings in the report")
                 : absl::OkStatus();
  }

  static absl::StatusOr<proto::CheckReport> TryOut(const config::ExperimentFile& file) {
    const telemetry::Busy busy("trying the experiment out");
    ABSL_ASSIGN_OR_RETURN(const auto task,
                          file.is_rig ? rollout::LoadRig(file) : rollout::LoadTask(file));
    proto::CheckReport report = rollout::Describe(task);
    ABSL_ASSIGN_OR_RETURN(const auto changes, rollout::ModelChanges(*task));
    report.mutable_model_changes()->Assign(changes.begin(), changes.end());
    rollout::RunPreflight(task, absl::Seconds(7), report, file.is_rig);
    if (file.is_rig || std::ranges::any_of(report.findings(), &proto::Finding::fatal))
      return report;
    transfer::Scenario scenario{.task = task};
    *scenario.version.mutable_conditions() =
        task::EvaluationConditions(task->curriculum_spec, task::EndOf(task->curriculum_spec));
    ABSL_ASSIGN_OR_RETURN(const auto unguarded, transfer::UnguardedContacts(scenario));
    for (const std::string& warning : unguarded)
      rollout::AddFinding("collision", warning, /*fatal=*/false, report);
    return report;
  }

  std::string experiment;
  std::vector<std::string> overrides;
  bool strict = false;
};

}  // namespace

program::Command CheckCommand() {
  return program::MakeCommand<Check>(
      "check", "Validate an experiment and try it out for a few seconds, without training.",
      "landfall check go2_walk --set rollout.envs=512");
}

}  // namespace landfall::cli
