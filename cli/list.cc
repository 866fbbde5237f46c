#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/summary_text.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/store/run_state.h"
#include "common/store/state_text.h"
#include "common/telemetry/progress.h"

namespace landfall::cli {
namespace {

// The STATE column: the state, and what the experiment waits for unless that is just its turn.
std::string StateCell(const proto::Summary& summary) {
  const std::optional<store::WaitReason> reason = store::WaitReasonOf(summary);
  if (reason == store::WaitReason::kWorkers) return "running, no workers";
  if (!summary.has_waiting_for() || reason == store::WaitReason::kTurn)
    return store::StateText(summary);
  return absl::StrCat(summary.state(), ", waiting for ", summary.waiting_for());
}

struct List {
  void Declare(program::Arguments& arguments) { remote.Declare(arguments); }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::ExperimentList list, client.List());
    Rows rows = {{"ID", "STATE", "SAMPLES", "STAGE", "SUCCESS", "NAME"}};
    for (const proto::Summary& summary : list.experiments()) {
      rows.push_back(
          {summary.id(), StateCell(summary),
           absl::StrCat(telemetry::ShortCount(static_cast<double>(summary.samples())), " of ",
                        telemetry::ShortCount(static_cast<double>(summary.budget_samples()))),
           absl::StrCat(summary.stage(), "/", summary.stages() - 1), SuccessText(summary),
           summary.name()});
    }
    std::string text = list.experiments().empty() ? "no experiments\n" : Table(rows);
    if (list.has_pause_reason())
      absl::StrAppend(&text, "the queue is paused: ", PrintableText(list.pause_reason()), "\n");
    output.Print(list, text);
    return absl::OkStatus();
  }

  Remote remote;
};

}  // namespace

program::Command ListCommand() {
  return program::MakeCommand<List>("list", "List a learner's experiments.",
                                    "landfall list --learner 127.0.0.1:7447");
}

}  // namespace landfall::cli
