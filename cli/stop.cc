#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"
#include "cli/summary_text.h"

namespace landfall::cli {
namespace {

struct Stop {
  void Declare(program::Arguments& arguments) {
    arguments.Files("ids", "ID", ids, "The experiments' ids; if one is unknown, none is stopped");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::ExperimentList list,
                          UnknownIdAsBadInput(client.StopExperiments(ids)));
    std::string text;
    for (const proto::Summary& summary : list.experiments()) text += SummaryText(summary);
    if (ids.size() == 1 && list.experiments_size() == 1) {
      output.Print(list.experiments(0), text);
    } else {
      output.Print(list, text);
    }
    return absl::OkStatus();
  }

  std::vector<std::string> ids;
  Remote remote;
};

}  // namespace

program::Command StopCommand() {
  program::Command command = program::MakeCommand<Stop>(
      "stop", "Stop experiments, saving a checkpoint of those that are running.",
      "landfall stop 3 4");
  command.synonym = "cancel";
  return command;
}

}  // namespace landfall::cli
