#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"

namespace landfall::cli {
namespace {

struct Delete {
  void Declare(program::Arguments& arguments) {
    arguments.Files("ids", "ID", ids,
                    "The experiments' ids; if one is unknown or running, none is deleted");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::DeleteReport report,
                          UnknownIdAsBadInput(client.DeleteExperiments(ids)));
    std::string text;
    for (const std::string& id : report.ids())
      absl::StrAppend(&text, "deleted experiment ", id, "\n");
    output.Print(report, text);
    return absl::OkStatus();
  }

  std::vector<std::string> ids;
  Remote remote;
};

}  // namespace

program::Command DeleteCommand() {
  return program::MakeCommand<Delete>(
      "delete", "Permanently delete experiments and their runs from a learner.",
      "landfall delete 3 4");
}

}  // namespace landfall::cli
