#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"
#include "cli/summary_text.h"

namespace landfall::cli {
namespace {

struct Status {
  void Declare(program::Arguments& arguments) {
    DeclareId(arguments, id);
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, UnknownIdAsBadInput(client.GetStatus(id)));
    output.Print(summary, SummaryText(summary));
    return absl::OkStatus();
  }

  std::string id;
  Remote remote;
};

}  // namespace

program::Command StatusCommand() {
  return program::MakeCommand<Status>("status", "Show an experiment's state and progress.",
                                      "landfall status 3 --json");
}

}  // namespace landfall::cli
