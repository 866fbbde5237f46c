#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"
#include "cli/summary_text.h"
#include "common/store/run_folder.h"

namespace landfall::cli {
namespace {

struct Watch {
  void Declare(program::Arguments& arguments) {
    DeclareId(arguments, id);
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    if (id.find_first_not_of("0123456789") != std::string::npos &&
        !store::RunFolder(id).Checkpoints().empty())
      return absl::InvalidArgumentError(
          id +
          " is a run's folder, and `watch` takes the id of an experiment on a learner. To follow "
          "a run on this machine, open its training.html, or use `landfall view`");
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, UnknownIdAsBadInput(Follow(client, id)));
    output.Print(summary, SummaryText(summary));
    return CheckSucceeded(summary);
  }

  std::string id;
  Remote remote;
};

}  // namespace

program::Command WatchCommand() {
  return program::MakeCommand<Watch>(
      "watch", "Follow an experiment to its end; exit with 1 unless it finishes.",
      "landfall watch 3");
}

}  // namespace landfall::cli
