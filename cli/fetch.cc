#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"
#include "cli/summary_text.h"
#include "common/store/run_folder.h"
#include "common/telemetry/progress.h"
#include "transfer/report/training_page.h"

namespace landfall::cli {
namespace {

struct Fetch {
  void Declare(program::Arguments& arguments) {
    DeclareId(arguments, id);
    arguments.RequiredText("--out", "RUN", folder, "A new or empty folder for the run");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, UnknownIdAsBadInput(Download(client)));
    output.Print(summary, SummaryText(summary));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::Summary> Download(const rpc::ControlClient& client) const {
    ABSL_RETURN_IF_ERROR(
        telemetry::ShowWhile("downloading", [&] { return client.Fetch(id, folder); }));
    ABSL_RETURN_IF_ERROR(transfer::WriteTrainingPage(store::RunFolder(folder)));
    LOG(INFO) << "fetched into " << folder;
    return store::RunFolder(folder).ReadSummary();
  }

  std::string id;
  std::string folder;
  Remote remote;
};

}  // namespace

program::Command FetchCommand() {
  return program::MakeCommand<Fetch>("fetch",
                                     "Download an experiment's run, as of its last checkpoint.",
                                     "landfall fetch 3 --out runs/walk");
}

}  // namespace landfall::cli
