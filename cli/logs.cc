#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/base/machine.h"
#include "common/telemetry/progress.h"
#include "transfer/compare/compare.h"
#include "transfer/compare/refine.h"
#include "transfer/identify/depth_noise.h"
#include "transfer/identify/excite.h"
#include "transfer/identify/fit_wording.h"
#include "transfer/identify/identify.h"
#include "transfer/report/wording.h"

namespace landfall::cli {
namespace {

// The commands between a robot's logs and the next experiment.

struct Threads {
  void Declare(program::Arguments& arguments) {
    arguments.Number("--threads", 1, 4096, count,
                     "By default, one for each core; the result is the same");
  }

  // The progress line is gone by the time that the report's warnings are printed.
  template <typename Work>
  std::invoke_result_t<Work, const transfer::ExecutionOptions&> Run(Work work) const {
    std::optional<telemetry::Progress> progress(std::in_place);
    auto report = work(transfer::ExecutionOptions{
        count.value_or(UsableCpuCount()), std::bind_front(&telemetry::Progress::Show, &*progress)});
    progress.reset();
    for (int i = 0; report.ok() && i < report->warnings_size(); ++i)
      LOG(WARNING) << report->warnings(i);
    return report;
  }

  std::optional<int> count;
};

void DeclareRig(program::Arguments& arguments, std::string& rig,
                std::vector<std::string>& overrides) {
  arguments.RequiredText("rig", "RIG", rig,
                         "The rig's YAML file, or a shipped one such as rigs/panda");
  arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the rig; may be repeated");
}

void DeclareRunAndLogs(program::Arguments& arguments, transfer::LogOptions& options) {
  arguments.RequiredText("run", "RUN", options.subject.run,
                         "The folder of the run whose policy was on the robot");
  arguments.Files("logs", "LOG", options.logs, "CSV logs of that policy");
  arguments.Text("--checkpoint", "WHICH", options.subject.checkpoint,
                 "latest, best, or a checkpoint's sample count");
  arguments.Text("--rig", "RIG", options.rig,
                 "Whose rig.columns describe logs that the runtime did not write");
}

std::string Paragraph(const Rows& rows) { return rows.empty() ? "" : Table(rows) + "\n"; }

// Ends a command whose fit failed, so that it has not written `output`.
template <typename Report>
absl::Status FailedFit(const Report& report, std::string_view output) {
  return absl::AbortedError(
      absl::StrCat("the fit failed, so no ", output,
                   " was written. The causes to check, the likeliest first:\n  ",
                   absl::StrJoin(report.likely_causes(), "\n  ")));
}

struct DepthNoise {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("folder", "FOLDER", options.folder,
                           "Of 16-bit PNG frames, from a still camera and a still scene");
    arguments.Number("--width", 2, 128, options.width, "Of the policy's image, in pixels");
    arguments.Number("--unit-um", 1, 100'000, options.unit_um,
                     "What a value of 1 stands for, in micrometres");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::DepthNoiseReport report,
                          telemetry::ShowWhile("fitting the frames",
                                               [&] { return transfer::FitDepthNoise(options); }));
    for (const std::string& warning : report.warnings()) LOG(WARNING) << warning;
    output.Print(report, absl::StrFormat(R"(# From %d frames, at %d by %d pixels.
sensors:
  depth:  # the camera's name under `signals`
    gaussian_m: %.3g
    correlation_px: %.3g
    disparity_step_per_m: %.3g
    edge_dropout: %.3f
    edge_bleeding: %.3f
    flicker: %.3f
)",
                                         report.frames(), report.width(), report.height(),
                                         report.gaussian_m(), report.correlation_px(),
                                         report.disparity_step_per_m(), report.edge_dropout(),
                                         report.edge_bleeding(), report.flicker()));
    return absl::OkStatus();
  }

  transfer::DepthNoiseOptions options;
};

struct Excite {
  void Declare(program::Arguments& arguments) {
    DeclareRig(arguments, options.rig, options.overrides);
    arguments.RequiredText("--out", "FILE", options.file, "The trajectory, for landfall-drive");
    arguments.Choice("--kind", {"all", "chirp", "multisine", "steps"}, options.kind, "The motion");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(
        const proto::ExciteReport report,
        telemetry::ShowWhile("sizing the motion", [&] { return transfer::Excite(options); }));
    Rows rows = {{"joint", "amplitude, rad or m", "peak speed, per s", "peak torque, N m or N"}};
    for (const proto::ExciteReport::Joint& joint : report.joints())
      rows.push_back({joint.name(), transfer::NumberOrDash(joint.amplitude()),
                      transfer::NumberOrDash(joint.speed()),
                      transfer::NumberOrDash(joint.torque())});
    output.Print(report,
                 absl::StrFormat(
                     "%s%s: %.0f s, simulated against the limits and the shapes that the rig has\n",
                     Paragraph(rows), report.file(), report.length_s()));
    return absl::OkStatus();
  }

  transfer::ExciteOptions options;
};

struct Identify {
  void Declare(program::Arguments& arguments) {
    DeclareRig(arguments, options.rig, options.overrides);
    arguments.Files("logs", "LOG", options.logs,
                    "CSV logs; commands and measurements may be in two, side by side");
    arguments.Texts("--validate", "LOG", options.validation_logs,
                    "Validate on this, and not on the end of each log; may be repeated");
    arguments.Text("--out", "FILE", options.overlay,
                   "The overlay, with the report beside it; by default, RIG_fit.yaml");
    arguments.Flag("--actuator-network", options.with_network,
                   "Also fit a network to what the motors' model misses");
    threads.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::IdentifyReport report,
                          threads.Run(std::bind_front(transfer::Identify, options)));
    Rows files = {{"report", report.report()}};
    if (!report.failed()) files.insert(files.begin(), {"overlay", report.overlay()});
    output.Print(report, absl::StrCat(Paragraph(transfer::EstimateRows(report.parameters())),
                                      Paragraph(transfer::EstimateRows(report.derived())),
                                      Paragraph(transfer::ValidationRows(report.validation())),
                                      transfer::SplitText(report), "\n", Table(files, "  ")));
    return report.failed() ? FailedFit(report, "overlay") : absl::OkStatus();
  }

  transfer::IdentifyOptions options;
  Threads threads;
};

struct Compare {
  void Declare(program::Arguments& arguments) {
    DeclareRunAndLogs(arguments, options);
    arguments.Text("--out", "FILE", page, "The HTML report; by default, RUN/compare.html");
    threads.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::CompareReport report,
                          threads.Run(std::bind_front(transfer::CompareLogs, options, page)));
    Rows facts = transfer::ComparisonRows(report);
    facts.push_back({"report", report.report()});
    Rows findings;
    for (const proto::Discrepancy& finding : report.findings())
      findings.push_back({finding.kind(), finding.message()});
    output.Print(report, absl::StrCat(Paragraph(transfer::EstimateRows(report.parameters())),
                                      Paragraph(facts), transfer::VerdictText(report),
                                      report.healthy() ? ".\n" : ":\n", Table(findings, "  ")));
    if (report.healthy()) return absl::OkStatus();
    return absl::AbortedError(absl::StrCat(report.findings_size(),
                                           report.findings_size() == 1 ? " finding" : " findings"));
  }

  transfer::LogOptions options;
  std::string page;
  Threads threads;
};

struct Refine {
  void Declare(program::Arguments& arguments) {
    DeclareRunAndLogs(arguments, options.evidence);
    arguments.Text("--overlay", "FILE", options.overlay,
                   "From identify; what it has fitted is kept");
    arguments.Text("--out", "FILE", options.experiment,
                   "The next experiment; by default, RUN_refined.yaml");
    threads.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::RefineReport report,
                          threads.Run(std::bind_front(transfer::Refine, options)));
    const std::string parameters = Paragraph(transfer::EstimateRows(report.parameters()));
    if (report.failed()) {
      output.Print(report, parameters);
      return FailedFit(report, "experiment");
    }
    output.Print(report, absl::StrCat(parameters, "wrote ", report.experiment(),
                                      ", which trains on from this run's weights\n"));
    return absl::OkStatus();
  }

  transfer::RefineOptions options;
  Threads threads;
};

}  // namespace

std::vector<program::Command> LogCommands() {
  return {
      program::MakeCommand<Excite>(
          "excite", "Write a trajectory that shows a robot's dynamics, within its limits.",
          "landfall excite rigs/go2_in_air --out moves.csv"),
      program::MakeCommand<Identify>(
          "identify", "Fit a robot's parameters to its logs, with their uncertainty.",
          "landfall identify rigs/go2_in_air stand.csv --out go2_fit.yaml"),
      program::MakeCommand<DepthNoise>("depth-noise",
                                       "Fit a depth camera's noise to its frames of a still scene.",
                                       "landfall depth-noise frames --width 32"),
      program::MakeCommand<Compare>(
          "compare", "Tell wiring faults from physics gaps in a policy's logs; exit with 1 on any.",
          "landfall compare runs/walk trial1.csv trial2.csv"),
      program::MakeCommand<Refine>(
          "refine", "Write the next experiment, with its ranges moved to what the logs show.",
          "landfall refine runs/walk trial1.csv trial2.csv --out walk2.yaml")};
}

}  // namespace landfall::cli
