#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "cli/commands.h"
#include "cli/summary_text.h"
#include "common/base/stop_signal.h"
#include "common/store/run_state.h"
#include "learner/local_sweep.h"
#include "proto/control.pb.h"
#include "transfer/report/training_page.h"

namespace landfall::cli {
namespace {

// Writes a run's training.html again and again while the run trains.
class FreshPage {
 public:
  explicit FreshPage(store::RunFolder run) : run_(std::move(run)) {}

  // The page of a long run takes a while to write, and gets at most a hundredth of the time.
  void WriteIfDue() {
    const absl::Time start = absl::Now();
    if (start < due_) return;
    // The last write, after training, reports a failure.
    transfer::WriteTrainingPage(run_).IgnoreError();
    due_ = start +
           std::max(absl::Seconds(transfer::kTrainingPageIntervalS), 100 * (absl::Now() - start));
  }

 private:
  store::RunFolder run_;
  absl::Time due_ = absl::InfinitePast();
};

absl::StatusOr<proto::Summary> TrainOne(const learner::LocalRunOptions& options) {
  const store::RunFolder run(options.folder);
  if (options.resume) {
    ABSL_RETURN_IF_ERROR(transfer::ClaimTrainingPage(run).status());
  }
  FreshPage page(run);
  telemetry::Progress progress;
  ABSL_ASSIGN_OR_RETURN(
      proto::Summary summary,
      learner::TrainLocally(options, CatchStopSignals(), [&](const proto::Summary& now) {
        ShowProgress(now, progress);
        page.WriteIfDue();
      }));
  if (const absl::Status written = transfer::WriteTrainingPage(run); !written.ok())
    LOG(WARNING) << written.message();
  return summary;
}

absl::Status VerdictOf(const proto::Summary& summary) {
  if (store::StateOf(summary) == store::RunState::kSucceeded) return absl::OkStatus();
  return absl::AbortedError(store::StateOf(summary) == store::RunState::kStopped
                                ? "training stopped before the end of its budget; the run is "
                                  "saved, and --resume continues it"
                                : summary.error());
}

struct Train {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("experiment", "FILE", experiment,
                           "An experiment's YAML file, or the name of a shipped experiment");
    arguments.RequiredText("--out", "RUN", folder, "The folder for the run");
    arguments.Texts("--set", "KEY=VALUE", options.overrides,
                    "Override a key of the file; may be repeated");
    arguments.Texts(
        "--sweep", "KEY=A,B,C", sweeps,
        "Train one run per value, in folders under --out; repeat it for every combination");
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
    options.warm_start = warm_start;
    if (!sweeps.empty()) return RunSweep(output);
    options.folder = folder;
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, TrainOne(options));
    absl::Status verdict = VerdictOf(summary);
    output.Print(summary,
                 SummaryText(summary) +
                     (verdict.ok() ? absl::StrCat("wrote ", folder,
                                                  "; next, score it with `landfall eval`\n")
                                   : ""));
    return verdict;
  }

  // Every member is checked before the first one trains. A member that fails does not end the
  // sweep, and Ctrl-C does.
  absl::Status RunSweep(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const auto members, learner::PlanLocalSweep(options, sweeps, folder));
    proto::ExperimentList list;
    std::string text;
    absl::Status verdict;
    for (const learner::LocalRunOptions& member : members) {
      LOG(INFO) << "run " << list.experiments_size() + 1 << " of " << members.size() << ": "
                << member.folder.string();
      ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, TrainOne(member));
      *list.add_experiments() = summary;
      absl::StrAppend(&text, member.folder.string(), "\n", SummaryText(summary), "\n");
      verdict.Update(VerdictOf(summary));
      if (!CatchStopSignals()) continue;
      if (&member != &members.back())
        verdict.Update(absl::AbortedError("the sweep was stopped; --resume continues it"));
      break;
    }
    output.Print(list, text + "To compare the runs, give their folders to `landfall plot`.\n");
    return verdict;
  }

  std::string experiment;
  std::string folder;
  std::string warm_start;
  std::vector<std::string> sweeps;
  learner::LocalRunOptions options{.metrics = Address{"127.0.0.1", 0}};
};

}  // namespace

program::Command TrainCommand() {
  return program::MakeCommand<Train>("train",
                                     "Train an experiment on this machine. Ctrl-C saves and stops.",
                                     "landfall train go2_walk --out runs/walk --set seed=2");
}

}  // namespace landfall::cli
