#include "transfer/compare/compare.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/fit_flags.h"
#include "cli/table.h"
#include "common/store/run_folder.h"
#include "transfer/identify/fit_wording.h"

namespace landfall::cli {
namespace {

struct Compare {
  void Declare(program::Arguments& arguments) {
    DeclareRunAndLogs(arguments, options);
    arguments.Text("--out", "FILE", page, "The HTML report; by default, RUN/compare.html");
    threads.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    for (const std::string& log : options.logs) {
      if (!store::RunFolder(log).Checkpoints().empty())
        return absl::InvalidArgumentError(
            log +
            " is a run's folder, and `compare` takes a robot's logs. To compare runs, use "
            "`landfall plot` for their curves, or `landfall eval --against` for their policies");
    }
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
  FitThreads threads;
};

}  // namespace

program::Command CompareCommand() {
  return program::MakeCommand<Compare>(
      "compare", "Find wiring faults and physics gaps in a policy's logs; exit with 1 on any.",
      "landfall compare runs/walk trial1.csv trial2.csv");
}

}  // namespace landfall::cli
