#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/rollout/describe.h"
#include "common/rollout/load.h"
#include "common/task/reference.h"

namespace landfall::cli {
namespace {

std::string ReportText(const proto::CheckReport& report) {
  Rows rows = {
      {"robot",
       absl::StrFormat("%d driven joints, %.4g kg", report.joints_size(), report.mass_kg())},
      {"control", absl::StrFormat("%.4g Hz, %d physics steps each", 1 / report.control_period_s(),
                                  report.substeps())},
      {"observations", absl::StrCat(report.actor_observations(), " for the actor, ",
                                    report.critic_observations(), " for the critic")},
      {"stages", absl::StrCat(report.stages())},
      {"environments",
       absl::StrCat(WithCommas(report.envs()), ", with ", WithCommas(report.state_bytes_per_env()),
                    " bytes of state each")},
      {"shards", absl::StrCat(report.shards(), ", which is the most threads that a run can use")},
      {"budget", absl::StrCat(WithCommas(report.updates()), " updates of ",
                              WithCommas(report.batch_samples()), " samples")}};
  if (!report.privileged_actor_inputs().empty()) {
    rows.push_back({"note", absl::StrCat("the actor reads ",
                                         absl::StrJoin(report.privileged_actor_inputs(), ", "),
                                         ", which a robot cannot measure")});
  }
  return absl::StrCat(report.name(), " is valid\n", Table(rows, "  "));
}

struct Check {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("experiment", "FILE", experiment,
                           "The experiment's YAML file, or a shipped one's name");
    arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the file; may be repeated");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(experiment, overrides));
    const proto::CheckReport report = rollout::Describe(task);
    output.Print(report, ReportText(report));
    return absl::OkStatus();
  }

  std::string experiment;
  std::vector<std::string> overrides;
};

struct Reference {
  static void Declare(program::Arguments& /*arguments*/) {}

  static absl::Status Run(program::Output& output) {
    proto::ReferenceReport report;
    report.set_markdown(task::ReferenceMarkdown());
    output.Print(report, report.markdown());
    return absl::OkStatus();
  }
};

}  // namespace

program::Command CheckCommand() {
  return program::MakeCommand<Check>(
      "check", "Validate an experiment and compile its model, without training.",
      "landfall check go2_walk --set rollout.envs=512");
}

program::Command ReferenceCommand() {
  return program::MakeCommand<Reference>(
      "reference", "Print every key and term of an experiment file, as Markdown.",
      "landfall reference | less");
}

}  // namespace landfall::cli
