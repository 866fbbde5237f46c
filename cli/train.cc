#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "cli/commands.h"
#include "cli/summary_text.h"
#include "common/base/stop_signal.h"
#include "common/store/run_state.h"
#include "learner/local_run.h"
#include "transfer/report/training_page.h"

namespace landfall::cli {
namespace {

struct Train {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("experiment", "FILE", experiment,
                           "The experiment's YAML file, or a shipped one's name");
    arguments.RequiredText("--out", "RUN", folder, "The folder for the run");
    arguments.Texts("--set", "KEY=VALUE", options.overrides,
                    "Override a key of the file; may be repeated");
    arguments.Flag("--resume", options.resume,
                   "Go on from RUN's last checkpoint, if it has one; only the budget may change");
    arguments.Text("--warm-start", "RUN", warm_start, "Begin with another run's weights");
    arguments.Number("--workers", 0, 256, options.workers,
                     "Worker processes to start; with 0, start your own");
    arguments.Number("--threads", 1, 4096, options.worker_threads,
                     "Threads of each worker; by default, they share out the cores");
    arguments.Endpoint("--listen", options.listen, "Where workers connect; loopback only");
    arguments.Endpoint("--metrics", options.metrics,
                       "Where to serve Prometheus metrics; port 0 picks a free one");
  }

  absl::Status Run(program::Output& output) {
    if (!options.listen.IsLoopback()) {
      return absl::InvalidArgumentError(
          "--listen: train serves this machine alone; for a fleet, use landfall-learner");
    }
    options.experiment = experiment;
    options.folder = folder;
    options.warm_start = warm_start;
    if (options.resume) {
      ABSL_RETURN_IF_ERROR(transfer::ClaimTrainingPage(store::RunFolder(folder)).status());
    }
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, TrainWithProgress());
    const absl::Status page = transfer::WriteTrainingPage(store::RunFolder(folder));
    if (!page.ok()) LOG(WARNING) << page.message();
    output.Print(summary, SummaryText(summary));
    if (store::StateOf(summary) == store::RunState::kSucceeded) return absl::OkStatus();
    return absl::AbortedError(store::StateOf(summary) == store::RunState::kStopped
                                  ? "stopped before the budget; it is saved, and --resume goes on"
                                  : summary.error());
  }

  [[nodiscard]] absl::StatusOr<proto::Summary> TrainWithProgress() const {
    telemetry::Progress progress;
    return learner::TrainLocally(
        options, CatchStopSignals(),
        [&progress](const proto::Summary& summary) { ShowProgress(summary, progress); });
  }

  std::string experiment;
  std::string folder;
  std::string warm_start;
  learner::LocalRunOptions options{.metrics = Address{"127.0.0.1", 0}};
};

}  // namespace

program::Command TrainCommand() {
  return program::MakeCommand<Train>("train",
                                     "Train an experiment on this machine. Ctrl-C saves and stops.",
                                     "landfall train go2_walk --out runs/walk --set seed=2");
}

}  // namespace landfall::cli
