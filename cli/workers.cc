#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "common/telemetry/progress.h"

namespace landfall::cli {
namespace {

// A blank line and a table, or nothing if there are no replicas.
std::string ReplicasText(const proto::WorkerList& list) {
  if (list.replicas().empty()) return "";
  Rows rows = {{"REPLICA", "ADDRESS", "THREADS", "CONNECTED"}};
  for (const proto::ReplicaInfo& replica : list.replicas()) {
    rows.push_back({absl::StrCat(replica.name(), replica.silent() ? " (silent)" : ""),
                    replica.address(), absl::StrCat(replica.threads()),
                    telemetry::ShortDuration(replica.connected_seconds())});
  }
  return "\n" + Table(rows);
}

struct Workers {
  void Declare(program::Arguments& arguments) { remote.Declare(arguments); }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::WorkerList list, client.ListWorkers());
    Rows rows = {{"NAME", "ADDRESS", "THREADS", "SAMPLES/S", "BUSY", "CONNECTED", "VERSION"}};
    for (const proto::WorkerInfo& worker : list.workers()) {
      rows.push_back({absl::StrCat(worker.name(), worker.draining() ? " (leaving)" : "",
                                   worker.silent() ? " (silent)" : ""),
                      worker.address(), absl::StrCat(worker.threads()),
                      telemetry::ShortCount(worker.samples_per_second()),
                      absl::StrFormat("%.0f%%", 100 * worker.busy_share()),
                      telemetry::ShortDuration(worker.connected_seconds()),
                      worker.software_version()});
    }
    output.Print(list,
                 (list.workers().empty() ? "no workers\n" : Table(rows)) + ReplicasText(list));
    return absl::OkStatus();
  }

  Remote remote;
};

}  // namespace

program::Command WorkersCommand() {
  return program::MakeCommand<Workers>("workers", "List a learner's workers and replicas.",
                                       "landfall workers --learner 127.0.0.1:7447");
}

}  // namespace landfall::cli
