#include "transfer/import/import.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/table.h"

namespace landfall::cli {
namespace {

struct Import {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("policy", "POLICY.onnx", options.policy,
                           "An MLP, as rsl_rl, Isaac Lab, mjlab or MuJoCo Playground exports it");
    arguments.RequiredText("--experiment", "FILE", options.experiment,
                           "An experiment with the policy's robot, observations and actions");
    arguments.RequiredText("--out", "RUN", options.folder, "A new or empty folder for the run");
    arguments.Texts("--set", "KEY=VALUE", options.overrides,
                    "Override a key of the file, or of the policy's metadata; may be repeated");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::ImportReport report, transfer::Import(options));
    Rows rows = {
        {"layers", absl::StrCat(absl::StrJoin(report.layers(), ", "), " with ", report.activation(),
                                ", and a ", report.output(), " output")},
        {"input", absl::StrJoin(report.observations(), ", ")}};
    if (!report.from_metadata().empty())
      rows.push_back({"from its metadata", absl::StrJoin(report.from_metadata(), ", ")});
    rows.push_back({"weights", report.weights_sha256()});
    output.Print(report, absl::StrCat("imported ", options.policy, " into ", report.run(), "\n",
                                      Table(rows, "  "),
                                      "A wrong order, scale or gain has the right size too, so run "
                                      "`landfall eval` next.\n"));
    return absl::OkStatus();
  }

  transfer::ImportOptions options;
};

}  // namespace

program::Command ImportCommand() {
  return program::MakeCommand<Import>(
      "import", "Make a run of an ONNX policy that was trained elsewhere.",
      "landfall import policy.onnx --experiment go1.yaml --out runs/go1");
}

}  // namespace landfall::cli
