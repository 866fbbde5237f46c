#include "transfer/export/export.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/trial_flags.h"

namespace landfall::cli {
namespace {

struct Export {
  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.RequiredText("--out", "DIR", folder, "A new or empty folder, or an earlier export");
    arguments.Texts("--set", "KEY=VALUE", overrides,
                    "Override a key under `safety`; may be repeated");
  }

  absl::Status Run(program::Output& output) const {
    transfer::SubjectOptions subject = flags.subject();
    subject.overrides = overrides;
    ABSL_ASSIGN_OR_RETURN(const proto::ExportReport report, transfer::Export(subject, folder));
    for (const std::string& warning : report.warnings()) LOG(WARNING) << warning;
    output.Print(report,
                 absl::StrFormat("exported to %s\n  files    %s\n  weights  %s\n  gate     %s\n",
                                 folder, absl::StrJoin(report.files(), ", "),
                                 report.weights_sha256(), report.verdict()));
    return absl::OkStatus();
  }

  TrialFlags flags;
  std::string folder;
  std::vector<std::string> overrides;
};

}  // namespace

program::Command ExportCommand() {
  return program::MakeCommand<Export>("export", "Write a policy as ONNX and for the C runtime.",
                                      "landfall export runs/walk --out exports/walk");
}

}  // namespace landfall::cli
