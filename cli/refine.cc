#include "transfer/compare/refine.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/failed_fit.h"
#include "cli/fit_flags.h"
#include "cli/table.h"
#include "transfer/identify/fit_wording.h"

namespace landfall::cli {
namespace {

struct Refine {
  void Declare(program::Arguments& arguments) {
    DeclareRunAndLogs(arguments, options.evidence);
    arguments.Text("--overlay", "FILE", options.overlay,
                   "An overlay from `landfall identify`, whose fitted values are kept");
    arguments.Text("--out", "FILE", options.experiment,
                   "The experiment file to write; by default, RUN_refined.yaml");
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
    const std::string imitates = report.corrections().empty()
                                     ? ""
                                     : absl::StrCat(", and imitates the corrections in ",
                                                    report.corrections_size(), " of the logs");
    output.Print(
        report, absl::StrCat(parameters, "wrote ", report.experiment(),
                             ", which continues training from this run's weights", imitates, "\n"));
    return absl::OkStatus();
  }

  transfer::RefineOptions options;
  FitThreads threads;
};

}  // namespace

program::Command RefineCommand() {
  return program::MakeCommand<Refine>(
      "refine", "Write the next experiment, with the ranges and the corrections that logs show.",
      "landfall refine runs/walk trial1.csv trial2.csv --out walk2.yaml");
}

}  // namespace landfall::cli
