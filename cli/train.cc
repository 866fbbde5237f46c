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
                           "An experiment's YAML file, or the name of a shipped experiment");
    arguments.RequiredText("--out", "RUN", folder, "The folder for the run");
    arguments.Texts("--set", "KEY=VALUE", options.overrides,
                    "Override a key of the file; may be repeated");
    arguments.Flag(
        "--resume", options.resume,
        "Continue from RUN's last checkpoint, if it has one; only the budget may change");
    arguments.Text("--warm-start", "RUN", warm_start, "Start from another run's weights and stage");
    arguments.Number("--workers", 0, 256, options.workers,
                     "Worker processes to start; with 0, you start the workers yourself");
    arguments.Number("--threads", 1, 4096, options.worker_threads,
                     "Threads per worker; by default, the cores are divided among the workers");
    arguments.Number("--learners", 1, 256, options.learners,
                     "Learner processes that share each update, this one included");
    arguments.Number("--learner-threads", 1, 4096, options.learner_threads,
                     "Threads per learner; by default, the cores are divided among the learners");
    arguments.Endpoint("--listen", options.listen, "Where workers connect; loopback only");
    arguments.Endpoint("--metrics", options.metrics,
                       "Where to serve Prometheus metrics; port 0 picks a free one");
  }

  absl::Status Run(program::Output& output) {
    if (!options.listen.IsLoopback()) {
      return absl::InvalidArgumentError("--listen: " + options.listen.ToString() +
                                        " is not a loopback address; to train with workers on "
                                        "other machines, use landfall-learner");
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
                                  ? "training stopped before the end of its budget; the run is "
                                    "saved, and --resume continues it"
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
