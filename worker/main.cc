#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/isolate.h"
#include "common/base/machine.h"
#include "common/base/stop_signal.h"
#include "common/program/command_line.h"
#include "common/program/learner_flags.h"
#include "common/rpc/reconnect.h"
#include "common/telemetry/console.h"
#include "proto/report.pb.h"
#include "worker/isolated_unit.h"
#include "worker/worker.h"

namespace landfall::worker {
namespace {

struct WorkerCommand {
  void Declare(program::Arguments& arguments) {
    learner.Declare(arguments);
    arguments.Number(
        "--threads", 1, 4096, options.threads,
        "Number of simulation threads; by default, the cores that this process may use");
    arguments.Endpoint("--metrics", metrics_address,
                       "Where to serve Prometheus metrics; port 0 picks a free one");
    arguments.Text("--name", "NAME", options.name,
                   "This worker's name in the learner's lists and logs; by default, the host name "
                   "and process id");
    arguments.Flag("--quiet", quiet, "Print only warnings and errors");
  }

  absl::Status Run(program::Output& output) {
    const std::atomic<bool>& stop = CatchStopSignals();
    telemetry::StartLogging(quiet ? telemetry::LogStyle::kQuiet : telemetry::LogStyle::kService);
    options.reread_learner = [this] { return learner.Resolve(rpc::Role::kWorker); };
    ABSL_ASSIGN_OR_RETURN(options.learner, options.reread_learner());
    if (options.name.empty()) options.name = rpc::DefaultMemberName();
    telemetry::Metrics metrics;
    proto::Addresses addresses;
    if (metrics_address) {
      ABSL_ASSIGN_OR_RETURN(const Address bound, metrics.Serve(*metrics_address));
      options.metrics_address = bound.ToString();
      addresses.set_metrics(options.metrics_address);
    }
    output.Print(addresses, quiet || !metrics_address
                                ? ""
                                : absl::StrCat("metrics on ", addresses.metrics(), "\n"));
    return RunWorker(options, metrics, stop);
  }

  program::LearnerFlags learner;
  Options options{.threads = UsableCpuCount()};
  std::optional<Address> metrics_address = Address{"127.0.0.1", 0};
  bool quiet = false;
};

}  // namespace
}  // namespace landfall::worker

int main(int argc, char** argv) {
  if (landfall::IsIsolatedChild(argc, argv))
    return landfall::AnswerParent(landfall::worker::AnswerIsolatedUnit);
  return landfall::program::RunService(
      landfall::program::MakeCommand<landfall::worker::WorkerCommand>(
          "landfall-worker",
          "Simulates environments for a learner. It keeps no state, and may be stopped at any "
          "time.",
          "landfall-worker --learner 127.0.0.1:7447 --threads 8"),
      argc, argv);
}
