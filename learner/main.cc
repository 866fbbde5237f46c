#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/machine.h"
#include "common/base/stop_signal.h"
#include "common/base/version.h"
#include "common/program/command_line.h"
#include "common/program/learner_flags.h"
#include "common/rpc/expiry.h"
#include "common/rpc/refusals.h"
#include "common/rpc/server.h"
#include "common/telemetry/console.h"
#include "learner/fleet/fleet_service.h"
#include "learner/replicas/replica.h"
#include "learner/replicas/replica_team.h"
#include "learner/service/control_service.h"
#include "learner/service/inspect.h"

namespace landfall::learner {
namespace {

// The flags that mean nothing to a replica.
constexpr std::array<std::string_view, 7> kQueueFlags = {
    "--data-dir",          "--listen",      "--max-running",   "--checkpoint-interval-s",
    "--compile-timeout-s", "--compile-mib", "--experiment-mib"};

// Their variables are tolerated, because a replica runs from the learner's image, which sets some.
absl::Status CheckNoQueueFlags(const std::vector<std::string>& typed_flags) {
  for (const std::string& flag : typed_flags) {
    if (std::ranges::find(kQueueFlags, flag) == kQueueFlags.end()) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        flag, " does not apply with --join, because a replica does not listen and keeps no queue"));
  }
  return absl::OkStatus();
}

void LogStart(const std::string& data_dir, size_t experiments) {
  std::error_code unknown;
  LOG(INFO) << "Landfall " << SoftwareVersion() << ", data folder "
            << std::filesystem::absolute(data_dir, unknown).string() << ", " << experiments
            << (experiments == 1 ? " experiment" : " experiments");
}

struct LearnerCommand {
  void Declare(program::Arguments& arguments) {
    arguments.TypedFlags(typed_flags);
    arguments.Endpoint("--listen", listen,
                       "Where workers and users connect; port 0 picks a free one");
    arguments.Text("--data-dir", "DIR", data_dir,
                   "The folder for the queue and the runs; required without --join");
    arguments.Endpoint("--join", joined,
                       "Be a replica of the learner at this address, and share its updates. A "
                       "replica does not listen and stores nothing");
    arguments.Flag("--private-network", is_network_private,
                   "State that nobody else can reach the network between the learner and its "
                   "replicas, where gradients travel unencrypted");
    arguments.Text(
        "--name", "NAME", name,
        "A replica's name in the learner's logs; by default, the host name and process id");
    arguments.Flag("--quiet", quiet, "Print only warnings and errors");
    arguments.Endpoint("--metrics", metrics_address,
                       "Where to serve Prometheus metrics; port 0 picks a free one");
    arguments.Number("--max-running", 1, 64, max_running,
                     "How many experiments may run at once, sharing the workers");
    arguments.Number("--threads", 1, 4096, threads,
                     "Threads for policy updates; by default, the CPU quota");
    arguments.Number("--checkpoint-interval-s", 1, 86'400, checkpoint_interval_s,
                     "The time between checkpoints, in seconds");
    arguments.Text("--credentials", "DIR", credentials_dir,
                   "A folder from `landfall credentials`: require TLS and tokens");
    arguments.Flag("--insecure", insecure, "Serve or join other machines without TLS or tokens");
    arguments.Number("--compile-timeout-s", 1, 3600, compile_limits.time_s,
                     "The time limit for compiling a submitted model; by default, 60 s plus 5 s "
                     "per MiB of its files");
    arguments.Number("--compile-mib", 256, 1 << 20, compile_limits.memory_mib,
                     "The memory limit for compiling a submitted model; by default, 2048 MiB plus "
                     "64 MiB per MiB of its files");
    arguments.Number(
        "--experiment-mib", 1, 1 << 24, experiment_mib,
        "The memory limit for one experiment's batches and networks; by default, 3/4 of the usable "
        "memory divided by --max-running");
  }

  [[nodiscard]] absl::StatusOr<std::optional<rpc::ServerCredentials>> Credentials() const {
    if (!credentials_dir.empty()) return rpc::ReadServerCredentials(credentials_dir);
    if (rpc::IsATokenSet())
      return absl::InvalidArgumentError(
          "LANDFALL_USER_TOKEN or LANDFALL_WORKER_TOKEN is set, but tokens are checked only over "
          "TLS: give --credentials, or unset them");
    if (listen.IsLoopback()) return std::nullopt;
    if (!insecure) {
      return absl::InvalidArgumentError(
          absl::StrCat(listen.ToString(),
                       " is open to other machines: give --credentials (`landfall credentials` "
                       "makes them), or --insecure on a network that you trust"));
    }
    LOG(WARNING) << "anyone who can reach " << listen.ToString()
                 << " can read, run and tamper with experiments";
    return std::nullopt;
  }

  absl::Status Run(program::Output& output) const {
    const std::atomic<bool>& stop = CatchStopSignals();
    telemetry::StartLogging(quiet ? telemetry::LogStyle::kQuiet : telemetry::LogStyle::kService);
    if (joined) return Replicate(*joined, output, stop);
    if (data_dir.empty())
      return absl::InvalidArgumentError(
          "--data-dir is required, unless --join makes this a replica");
    return Lead(output, stop);
  }

  absl::Status ServeMetrics(telemetry::Metrics& metrics, proto::Addresses& addresses) const {
    if (!metrics_address) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const Address bound, metrics.Serve(*metrics_address));
    addresses.set_metrics(bound.ToString());
    return absl::OkStatus();
  }

  [[nodiscard]] std::string MetricsLine(const proto::Addresses& addresses) const {
    return metrics_address ? absl::StrCat("metrics on ", addresses.metrics(), "\n") : "";
  }

  absl::Status Replicate(const Address& learner, program::Output& output,
                         const std::atomic<bool>& stop) const {
    ABSL_RETURN_IF_ERROR(CheckNoQueueFlags(typed_flags));
    if (learner.port == 0)
      return absl::InvalidArgumentError("--join: the port must be the learner's, not 0");
    const auto resolve = [&] {
      return program::ResolveLearner(learner, credentials_dir, insecure, rpc::Role::kWorker);
    };
    ABSL_ASSIGN_OR_RETURN(const rpc::Target target, resolve());
    telemetry::Metrics metrics;
    proto::Addresses addresses;
    ABSL_RETURN_IF_ERROR(ServeMetrics(metrics, addresses));
    output.Print(addresses, MetricsLine(addresses));
    return RunReplica({{"replica", target, resolve},
                       name.empty() ? rpc::DefaultMemberName() : name,
                       threads,
                       is_network_private},
                      metrics, stop);
  }

  absl::Status Lead(program::Output& output, const std::atomic<bool>& stop) const {
    ABSL_ASSIGN_OR_RETURN(const auto credentials, Credentials());
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<QueueStore> store, QueueStore::Open(data_dir));
    LogStart(data_dir, store->Ids().size());
    telemetry::Metrics metrics;
    proto::Addresses addresses;
    ABSL_RETURN_IF_ERROR(ServeMetrics(metrics, addresses));
    telemetry::SeriesGroup series(metrics);
    rpc::ExpiryWarning expiry_warning(rpc::kCertificateFile);
    if (credentials) {
      const absl::Time expiry = rpc::ExpiryOf(*credentials);
      series.Gauge(rpc::kExpiryMetric, rpc::kExpiryHelp)
          .Set(static_cast<double>(absl::ToUnixSeconds(expiry)));
      expiry_warning.Set(expiry);
    }
    Dispatcher dispatcher(metrics);
    ThreadPool pool(threads - 1);
    const auto replicas = ReplicaService::Create(metrics, is_network_private);
    Queue queue(
        std::move(store),
        {dispatcher, pool, metrics, checkpoint_interval_s, TeamsWithReplicas(*replicas, threads)},
        {max_running, compile_limits,
         experiment_mib ? static_cast<size_t>(*experiment_mib) << 20
                        : UsableMemoryBytes() * 3 / 4 / max_running});
    const auto fleet = MakeFleetService(dispatcher);
    const auto control =
        MakeControlService(queue, dispatcher, compile_limits, [&replicas](proto::WorkerList& list) {
          for (const auto& replica : replicas->Replicas())
            *list.add_replicas() = replica->Describe();
        });
    rpc::TokenRefusals token_refusals(metrics);
    ABSL_ASSIGN_OR_RETURN(
        const auto server,
        rpc::Server::Start(listen, credentials, {fleet.get(), control.get(), replicas->service()},
                           &token_refusals));
    addresses.set_listen(server->address().ToString());
    output.Print(addresses,
                 absl::StrCat("listening on ", addresses.listen(), "\n", MetricsLine(addresses)));
    while (!stop) absl::SleepFor(absl::Milliseconds(50));
    LOG(INFO) << "saving and shutting down";
    queue.Close();
    return absl::OkStatus();
  }

  std::vector<std::string> typed_flags;
  Address listen{"127.0.0.1", kDefaultLearnerPort};
  std::string data_dir;
  std::optional<Address> joined;
  bool is_network_private = false;
  std::string name;
  bool quiet = false;
  std::optional<Address> metrics_address = Address{"127.0.0.1", 0};
  int max_running = 2;
  int checkpoint_interval_s = kDefaultCheckpointIntervalS;
  int threads = UsableCpuCount();
  std::string credentials_dir;
  bool insecure = false;
  CompileLimits compile_limits;
  std::optional<int> experiment_mib;
};

}  // namespace
}  // namespace landfall::learner

int main(int argc, char** argv) {
  if (landfall::IsIsolatedChild(argc, argv))
    return landfall::AnswerParent(landfall::learner::AnswerInspection);
  return landfall::program::RunService(
      landfall::program::MakeCommand<landfall::learner::LearnerCommand>(
          "landfall-learner",
          "Keeps a queue of experiments, and trains them with whatever workers and replicas "
          "connect.",
          "landfall-learner --listen 127.0.0.1:7447 --data-dir landfall-data"),
      argc, argv);
}
