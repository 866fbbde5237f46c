#include "task/rollout/diagnose.h"

#include <map>
#include <ranges>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/store/run_folder.h"
#include "common/telemetry/progress.h"
#include "task/rollout/load.h"

namespace landfall::cli {
namespace {

constexpr int kPrintedSteps = 10;

std::string CauseText(const std::string& cause) {
  if (cause == "physics")
    return "the physics became unstable, or a speed exceeded physics.divergence_speed";
  return (cause == "action" ? "the policy's action" : cause) + " was not finite";
}

std::string DivergenceText(const proto::DivergenceReport& report) {
  Rows draws;
  for (const auto& [name, value] :
       std::map<std::string, double>(report.draws().begin(), report.draws().end()))
    draws.push_back({name, absl::StrFormat("%.4g", value)});
  Rows moments = {{"time, s", "fastest joint", "rad/s or m/s", "deepest contact", "mm"}};
  for (const auto& moment :
       report.moments() | std::views::drop(std::max(0, report.moments_size() - kPrintedSteps))) {
    moments.push_back(
        {absl::StrFormat("%.4f", moment.time_s()), moment.fastest_joint(),
         absl::StrFormat("%.4g", moment.speed()), absl::StrJoin(moment.geoms(), " and "),
         moment.has_penetration_mm() ? absl::StrFormat("%.1f", moment.penetration_mm()) : ""});
  }
  return absl::StrFormat(
      "%s\n  %.3g s into episode %d of environment %d, at stage %d, after %s samples\n%s%s"
      "the last physics steps\n%s",
      CauseText(report.cause()), report.time_s(), report.episode(), report.env(), report.stage(),
      WithCommas(report.samples()), draws.empty() ? "" : "the episode's randomizer values\n",
      Table(draws, "  "), Table(moments, "  "));
}

struct Diagnose {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("run", "RUN", folder, "A run's folder");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::DivergenceReport report, Replay());
    output.Print(report, DivergenceText(report));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::DivergenceReport> Replay() const {
    const telemetry::Busy busy("replaying the episode");
    const store::RunFolder run(folder);
    ABSL_RETURN_IF_ERROR(run.ReadCheckpoint().status());
    ABSL_ASSIGN_OR_RETURN(const proto::Divergence divergence, run.ReadDivergence());
    ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(run.experiment_file()));
    return rollout::Diagnose(task, divergence);
  }

  std::string folder;
};

}  // namespace

program::Command DiagnoseCommand() {
  return program::MakeCommand<Diagnose>(
      "diagnose", "Replay a training episode that diverged, and show what went wrong.",
      "landfall diagnose runs/walk");
}

}  // namespace landfall::cli
