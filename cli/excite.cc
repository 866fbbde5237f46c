#include "transfer/identify/excite.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/fit_flags.h"
#include "cli/table.h"
#include "common/telemetry/progress.h"
#include "transfer/report/wording.h"

namespace landfall::cli {
namespace {

struct Excite {
  void Declare(program::Arguments& arguments) {
    DeclareRig(arguments, options.rig, options.overrides);
    arguments.RequiredText("--out", "FILE", options.file,
                           "The trajectory file to write, for landfall-drive");
    arguments.Choice("--kind", {"all", "chirp", "multisine", "steps"}, options.kind,
                     "The kind of motion");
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
    for (const std::string& warning : report.warnings()) LOG(WARNING) << warning;
    output.Print(
        report,
        absl::StrFormat(
            "%s%s: %.0f s, checked in simulation against the rig's limits and collision shapes\n",
            Paragraph(rows), report.file(), report.length_s()));
    return absl::OkStatus();
  }

  transfer::ExciteOptions options;
};

}  // namespace

program::Command ExciteCommand() {
  return program::MakeCommand<Excite>(
      "excite", "Write an excitation trajectory for identification, within the robot's limits.",
      "landfall excite rigs/go2_in_air --out moves.csv");
}

}  // namespace landfall::cli
