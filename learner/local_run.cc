#include "learner/local_run.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/child_process.h"
#include "common/base/files.h"
#include "common/base/machine.h"
#include "common/base/output_file.h"
#include "common/base/text.h"
#include "common/config/to_yaml.h"
#include "common/rpc/server.h"
#include "learner/fleet/fleet_service.h"
#include "learner/replicas/replica_team.h"
#include "learner/run_outputs.h"
#include "learner/training/executor_choice.h"
#include "learner/training/open_run.h"
#include "learner/training/trainer.h"
#include "task/rollout/load.h"
#include "task/rollout/stability.h"

namespace landfall::learner {
namespace {

// The workers or the replicas on this machine. One that exits is restarted, a limited number of
// times.
class LocalProcesses {
 public:
  LocalProcesses(std::string noun, int count, std::vector<std::string> command)
      : noun_(std::move(noun)),
        command_(std::move(command)),
        count_(count),
        restarts_left_(3 * count) {}

  absl::Status KeepRunning() {
    for (auto process = processes_.begin(); process != processes_.end();) {
      const std::optional<int> status = process->Wait(absl::ZeroDuration());
      if (!status) {
        ++process;
        continue;
      }
      if (restarts_left_-- <= 0) {
        return absl::AbortedError(absl::StrCat(
            "the ", noun_, " processes keep exiting; the last one ended with status ", *status));
      }
      LOG(WARNING) << "a " << noun_ << " ended with status " << *status << "; starting another";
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
  std::string noun_;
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
  const int stage = checkpoint.versions(0).conditions().stage();
  LOG_IF(INFO, stage > 0) << "the warm start goes on from stage " << stage
                          << "; curriculum.restart begins at stage 0";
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

std::vector<std::string> CommandOf(const std::string& program, const std::string& flag,
                                   const Address& learner, int threads,
                                   const std::optional<Address>& metrics) {
  return {SiblingProgram(program),
          "--quiet",
          flag,
          learner.ToString(),
          "--threads",
          absl::StrCat(threads),
          "--metrics",
          metrics ? Address{metrics->host, 0}.ToString() : "off"};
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
  ABSL_RETURN_IF_ERROR(CheckDevice(task_spec->experiment()));

  telemetry::Metrics metrics;
  std::optional<Address> metrics_address;
  if (options.metrics) {
    ABSL_ASSIGN_OR_RETURN(metrics_address, metrics.Serve(*options.metrics));
  }
  Dispatcher dispatcher(metrics);
  const auto service = MakeFleetService(dispatcher);
  const auto replication = ReplicaService::Create(metrics, /*is_network_private=*/false);
  ABSL_ASSIGN_OR_RETURN(
      const auto server,
      rpc::Server::Start(options.listen, std::nullopt, {service.get(), replication->service()}));

  const store::RunFolder folder(options.folder);
  ABSL_RETURN_IF_ERROR(CheckWritableFolder(folder.path()));
  if (const absl::Status made = CreateFolders(folder.path()); !made.ok())
    return absl::InvalidArgumentError(made.message());
  ABSL_ASSIGN_OR_RETURN(const FolderLock lock, FolderLock::Acquire(folder.path()));
  ABSL_ASSIGN_OR_RETURN(proto::Checkpoint checkpoint, folder.Checkpoints().empty()
                                                          ? Begin(warm_start, *task_spec, folder)
                                                          : Resume(options, *task_spec, folder));

  const int threads =
      options.learner_threads.value_or(std::max(1, UsableCpuCount() / options.learners));
  ThreadPool pool(threads - 1);
  ABSL_ASSIGN_OR_RETURN(const auto trainer,
                        Trainer::Create(task_spec, folder, std::move(checkpoint),
                                        {dispatcher, pool, metrics, kDefaultCheckpointIntervalS,
                                         TeamsWithReplicas(*replication, threads)},
                                        {.id = "local"}));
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
  const int partitions = trainer->summary().partitions();
  LOG(INFO) << "learning on the " << (trainer->summary().device() == "cuda" ? "GPU" : "CPU")
            << " in " << trainer->summary().precision() << ", with " << partitions
            << (partitions == 1 ? " partition" : " partitions");
  LOG_IF(WARNING, options.learners > partitions)
      << "--learners is " << options.learners
      << ", but a run uses at most one learner for each partition; larger minibatches have more";
  LocalProcesses workers("worker", options.workers,
                         CommandOf("landfall-worker", "--learner", server->address(),
                                   ThreadsPerWorker(options, plan.shards()), options.metrics));
  LocalProcesses replicas(
      "replica", options.learners - 1,
      CommandOf("landfall-learner", "--join", server->address(), threads, std::nullopt));
  const auto keep_running = [&]() -> absl::Status {
    ABSL_RETURN_IF_ERROR(workers.KeepRunning());
    return replicas.KeepRunning();
  };
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (keep_running().ok() && std::ssize(replication->Replicas()) < options.learners - 1 &&
         !stop && absl::Now() < deadline)
    absl::SleepFor(absl::Milliseconds(5));
  return trainer->Run([&](const proto::Summary& summary) {
    show(summary);
    return stop ? absl::CancelledError() : keep_running();
  });
}

}  // namespace landfall::learner
