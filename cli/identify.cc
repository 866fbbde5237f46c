#include "transfer/identify/identify.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/failed_fit.h"
#include "cli/fit_flags.h"
#include "cli/table.h"
#include "transfer/identify/fit_wording.h"

namespace landfall::cli {
namespace {

struct Identify {
  void Declare(program::Arguments& arguments) {
    DeclareRig(arguments, options.rig, options.overrides);
    arguments.Files("logs", "LOG", options.logs,
                    "CSV logs; commands and measurements may be in two separate files");
    arguments.Texts("--validate", "LOG", options.validation_logs,
                    "Validate on this log instead of on the end of each log; may be repeated");
    arguments.Text(
        "--out", "FILE", options.overlay,
        "The overlay file to write, with the report beside it; by default, RIG_fit.yaml");
    arguments.Flag("--actuator-network", options.with_network,
                   "Also fit a neural network to what the motor model leaves unexplained");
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
  FitThreads threads;
};

}  // namespace

program::Command IdentifyCommand() {
  return program::MakeCommand<Identify>(
      "identify", "Fit a robot's parameters to its logs, with their uncertainty.",
      "landfall identify rigs/go2_in_air stand.csv --out go2_fit.yaml");
}

}  // namespace landfall::cli
