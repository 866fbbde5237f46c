#include "learner/local_run.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/child_process.h"
#include "common/base/files.h"
#include "common/base/machine.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "common/config/to_yaml.h"
#include "common/rpc/server.h"
#include "learner/fleet/fleet_service.h"
#include "learner/run_outputs.h"
#include "learner/training/open_run.h"
#include "learner/training/trainer.h"
#include "task/rollout/load.h"
#include "task/rollout/stability.h"

namespace landfall::learner {
namespace {

// The worker processes on this machine. A worker that exits is restarted, a limited number of
// times.
class LocalWorkers {
 public:
  LocalWorkers(const LocalRunOptions& options, const Address& learner, int threads)
      : count_(options.workers), restarts_left_(3 * options.workers) {
    command_ = {SiblingProgram("landfall-worker"),
                "--quiet",
                "--learner",
                learner.ToString(),
                "--threads",
                absl::StrCat(threads),
                "--metrics",
                options.metrics ? Address{options.metrics->host, 0}.ToString() : "off"};
  }

  absl::Status KeepRunning() {
    for (auto process = processes_.begin(); process != processes_.end();) {
      const std::optional<int> status = process->Wait(absl::ZeroDuration());
      if (!status) {
        ++process;
        continue;
      }
      if (restarts_left_-- == 0) {
        return absl::AbortedError(absl::StrCat(
            "the worker processes keep exiting; the last one ended with status ", *status));
      }
      LOG(WARNING) << "a worker ended with status " << *status << "; starting another";
      process = processes_.erase(process);
    }
    while (std::ssize(processes_) < count_) {
      ABSL_ASSIGN_OR_RETURN(ChildProcess process,
                            ChildProcess::Start(command_, {.hidden_variables = "LANDFALL_"}));
      processes_.push_back(std::move(process));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> command_;
  int count_;
  int restarts_left_;
  std::vector<ChildProcess> processes_;
};

absl::StatusOr<proto::Checkpoint> Begin(const std::string& warm_start,
                                        const rollout::TaskSpec& task_spec,
                                        const store::RunFolder& folder) {
  ABSL_RETURN_IF_ERROR(CheckFreeForNewRun(folder, task_spec.bundle));
  std::optional<proto::Checkpoint> earlier;
  if (!warm_start.empty()) {
    ABSL_ASSIGN_OR_RETURN(earlier, store::RunFolder(warm_start).ReadCheckpoint());
  }
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint,
                        FirstCheckpoint(task_spec, earlier ? &*earlier : nullptr));
  ABSL_RETURN_IF_ERROR(folder.WriteExperiment(task_spec.bundle));
  ABSL_RETURN_IF_ERROR(folder.WriteCheckpoint(checkpoint));
  return checkpoint;
}

absl::StatusOr<proto::Checkpoint> Resume(const LocalRunOptions& options,
                                         const rollout::TaskSpec& task_spec,
                                         const store::RunFolder& folder) {
  if (!options.resume) {
    return absl::InvalidArgumentError(
        absl::StrCat(folder.path().string(),
                     " already holds a run; add --resume to continue it, or choose another --out"));
  }
  ABSL_ASSIGN_OR_RETURN(const auto stored, rollout::LoadTask(folder.experiment_file()));
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, folder.ReadCheckpoint());
  ABSL_RETURN_IF_ERROR(
      CheckResumable(stored->bundle, task_spec.bundle, checkpoint.totals().updates()));
  ABSL_RETURN_IF_ERROR(CheckRunIsUnedited(folder, task_spec));
  if (!config::Differences(stored->experiment(), task_spec.experiment()).empty()) {
    ABSL_RETURN_IF_ERROR(folder.ReviseExperiment(task_spec.bundle));
  }
  LOG(INFO) << "resuming after " << WithCommas(checkpoint.totals().samples()) << " samples"
            << (options.warm_start.empty() ? "" : "; --warm-start applies only to a new run");
  return checkpoint;
}

int ThreadsPerWorker(const LocalRunOptions& options, int shards) {
  if (options.worker_threads) return *options.worker_threads;
  const int workers = std::max(1, options.workers);
  return (std::min(UsableCpuCount(), shards) + workers - 1) / workers;
}

}  // namespace

absl::StatusOr<proto::Summary> TrainLocally(
    const LocalRunOptions& options, const std::atomic<bool>& stop,
    const std::function<void(const proto::Summary&)>& show) {
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile file,
                        config::ReadExperimentFile(options.experiment, options.overrides));
  const std::string warm_start =
      options.warm_start.empty() ? file.experiment.warm_start() : options.warm_start.string();
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(file));
  rollout::WarnIfUnstable(task);
  const auto task_spec = std::make_shared<const rollout::TaskSpec>(rollout::TaskSpec::Of(task));
  ABSL_RETURN_IF_ERROR(ChooseCuda(task_spec->experiment()).status());

  telemetry::Metrics metrics;
  std::optional<Address> metrics_address;
  if (options.metrics) {
    ABSL_ASSIGN_OR_RETURN(metrics_address, metrics.Serve(*options.metrics));
  }
  Dispatcher dispatcher(metrics);
  const auto service = MakeFleetService(dispatcher);
  ABSL_ASSIGN_OR_RETURN(const auto server,
                        rpc::Server::Start(options.listen, std::nullopt, {service.get()}));

  const store::RunFolder folder(options.folder);
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(folder.path()));
  if (const absl::Status made = CreateFolders(folder.path()); !made.ok())
    return absl::InvalidArgumentError(made.message());
  ABSL_ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Acquire(folder.path()));
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, folder.Checkpoints().empty()
                                                          ? Begin(warm_start, *task_spec, folder)
                                                          : Resume(options, *task_spec, folder));

  ThreadPool pool(UsableCpuCount() - 1);
  ABSL_ASSIGN_OR_RETURN(const auto trainer,
                        Trainer::Create(task_spec, folder, std::move(checkpoint),
                                        {dispatcher, pool, metrics}, {.id = "local"}));
  const rollout::Plan plan(task_spec->experiment());
  for (const std::string& repair : task_spec->bundle.repairs()) LOG(INFO) << "repaired: " << repair;
  LOG_IF(WARNING, plan.updates() <= plan.teacher_updates)
      << "budget.samples runs out during teacher.samples; to train the student, --resume with a "
         "larger budget.samples";
  LOG(INFO) << "training " << task_spec->experiment().name() << ": "
            << WithCommas(plan.updates() * plan.batch_samples()) << " samples, "
            << WithCommas(plan.envs) << " environments in " << plan.shards() << " shards";
  LOG(INFO) << "engine " << NameOf(task_spec->engine) << ": " << task_spec->engine_reason;
  LOG(INFO) << "listening on " << server->address().ToString()
            << (metrics_address ? ", metrics on " + metrics_address->ToString() : "");
  LocalWorkers workers(options, server->address(), ThreadsPerWorker(options, plan.shards()));
  return trainer->Run([&](const proto::Summary& summary) {
    show(summary);
    return stop ? absl::CancelledError() : workers.KeepRunning();
  });
}

}  // namespace landfall::learner
