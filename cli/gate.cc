#include "transfer/gate/gate.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/eval_text.h"
#include "cli/trial_flags.h"

namespace landfall::cli {
namespace {

struct Gate {
  void Declare(program::Arguments& arguments) {
    flags.DeclareRun(arguments);
    arguments.Text("--out", "FILE", page,
                   "The HTML report; by default, RUN/gate.html or gate_with_changes.html. The "
                   "verdict stays in RUN");
    flags.DeclareConditions(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::GateReport report,
                          flags.WithTrials([this](transfer::Trials& trials) {
                            return transfer::RunGate(flags.subject(), page, trials);
                          }));
    output.Print(report, GateText(report));
    std::vector<std::string> failed;
    for (const proto::GateCheck& check : report.checks()) {
      if (!check.passed()) failed.push_back(check.name());
    }
    return report.passed() ? absl::OkStatus()
                           : absl::AbortedError("the policy did not pass these checks: " +
                                                absl::StrJoin(failed, ", "));
  }

  TrialFlags flags;
  std::string page;
};

}  // namespace

program::Command GateCommand() {
  return program::MakeCommand<Gate>(
      "gate",
      "Run the release checks on a policy; exit with 1 unless it passes. Its numbers of episodes "
      "and its limits are the keys under `gate`.",
      "landfall gate runs/walk --set gate.sweep_episodes=0");
}

}  // namespace landfall::cli
