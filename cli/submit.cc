#include <optional>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/submission/request.h"
#include "cli/summary_text.h"
#include "common/config/sweep.h"
#include "common/rpc/make_credentials.h"
#include "common/rpc/sweep_request.h"

namespace landfall::cli {
namespace {

struct Submit {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("experiment", "FILE", experiment,
                           "An experiment's YAML file, or the name of a shipped experiment");
    arguments.Texts("--set", "KEY=VALUE", overrides, "Override a key of the file; may be repeated");
    arguments.Texts("--sweep", "KEY=A,B,C", sweeps,
                    "Queue one experiment per value; repeat it to queue every combination");
    arguments.Text("--warm-start", "RUN", warm_start,
                   "Start from the weights in a local run folder, such as one from `fetch`");
    arguments.Flag("--wait", wait,
                   "Show progress until the experiment ends; exit with 1 unless it finishes");
    arguments.Text("--request-id", "TEXT", request_id,
                   "An idempotency key: repeating the command with it queues no duplicate");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const auto combinations, config::ExpandSweeps(sweeps));
    std::optional<telemetry::Busy> busy(std::in_place, "checking and sending");
    if (request_id.empty()) request_id = rpc::RandomToken();
    ABSL_ASSIGN_OR_RETURN(const proto::ExperimentList all,
                          sweeps.empty() ? SendOne(client) : SendSweep(client, combinations));
    proto::SubmitReport report;
    for (const proto::Summary& queued : all.experiments()) {
      if (wait || !sweeps.empty())
        LOG(INFO) << "submitted experiment " << queued.id() << ": " << queued.name();
      report.add_ids(queued.id());
      *report.add_experiments() = queued;
    }
    busy.reset();
    report.set_id(report.ids(0));
    if (wait) return Wait(client, report, output);
    output.Print(report, absl::StrCat(absl::StrJoin(report.ids(), "\n"), "\n"));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::ExperimentList> SendOne(
      const rpc::ControlClient& client) const {
    ABSL_ASSIGN_OR_RETURN(proto::SubmitRequest request, RequestFor({}));
    request.set_request_id(request_id);
    proto::ExperimentList list;
    ABSL_ASSIGN_OR_RETURN(*list.add_experiments(), client.Submit(request));
    return list;
  }

  [[nodiscard]] absl::StatusOr<proto::ExperimentList> SendSweep(
      const rpc::ControlClient& client,
      const std::vector<std::vector<std::string>>& combinations) const {
    proto::SweepRequest sweep;
    for (const std::vector<std::string>& combination : combinations) {
      ABSL_ASSIGN_OR_RETURN(proto::SubmitRequest request, RequestFor(combination));
      request.set_request_id(absl::StrCat(request_id, "/", sweep.members_size()));
      ABSL_RETURN_IF_ERROR(rpc::AddToSweep(std::move(request), sweep));
    }
    return client.SubmitSweep(sweep);
  }

  [[nodiscard]] absl::StatusOr<proto::SubmitRequest> RequestFor(
      const std::vector<std::string>& combination) const {
    std::vector<std::string> all = overrides;
    all.insert(all.end(), combination.begin(), combination.end());
    ABSL_ASSIGN_OR_RETURN(proto::SubmitRequest request,
                          MakeSubmitRequest(experiment, all, warm_start));
    for (const std::string& assignment : combination)
      absl::StrAppend(request.mutable_bundle()->mutable_experiment()->mutable_name(), " ",
                      assignment);
    return request;
  }

  absl::Status Wait(const rpc::ControlClient& client, proto::SubmitReport& report,
                    program::Output& output) const {
    absl::Status verdict;
    std::string text;
    for (proto::Summary& summary : *report.mutable_experiments()) {
      ABSL_ASSIGN_OR_RETURN(summary, Follow(client, summary.id()));
      verdict.Update(CheckSucceeded(summary));
      text += SummaryText(summary);
    }
    if (sweeps.empty()) {
      output.Print(report.experiments(0), text);
    } else {
      output.Print(report, text);
    }
    return verdict;
  }

  std::string experiment;
  std::vector<std::string> overrides;
  std::vector<std::string> sweeps;
  std::string warm_start;
  bool wait = false;
  std::string request_id;
  Remote remote;
};

}  // namespace

program::Command SubmitCommand() {
  return program::MakeCommand<Submit>(
      "submit", "Queue an experiment on a learner, with its model files, and print its id.",
      "landfall submit go2_walk --sweep seed=1,2,3 --learner 127.0.0.1:7447");
}

}  // namespace landfall::cli
