#include "cli/remote.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/summary_text.h"
#include "common/rpc/expiry.h"
#include "common/store/run_state.h"

namespace landfall::cli {

void Remote::Declare(program::Arguments& arguments) {
  learner_.Declare(arguments);
  DeclareTimeout(arguments);
}

void Remote::DeclareOptional(program::Arguments& arguments) {
  learner_.DeclareOptional(arguments);
  DeclareTimeout(arguments);
}

void Remote::DeclareTimeout(program::Arguments& arguments) {
  arguments.Number("--timeout-s", 0, 86'400, timeout_s_,
                   "How long to keep trying a learner that does not answer; a watch or an "
                   "evaluation that has begun waits 10 minutes");
}

absl::StatusOr<rpc::ControlClient> Remote::Client() const {
  ABSL_ASSIGN_OR_RETURN(rpc::Target target, learner_.Resolve(rpc::Role::kUser));
  if (target.credentials)
    rpc::WarnOfExpiry(rpc::kAuthorityFile, rpc::ExpiryOf(*target.credentials));
  return rpc::ControlClient(std::move(target), absl::Seconds(timeout_s_));
}

absl::StatusOr<proto::Summary> Follow(const rpc::ControlClient& client, const std::string& id) {
  telemetry::Progress progress;
  return client.Watch(
      id, [&progress](const proto::Summary& summary) { ShowProgress(summary, progress); });
}

absl::Status CheckSucceeded(const proto::Summary& summary) {
  if (store::StateOf(summary) == store::RunState::kSucceeded) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("experiment ", summary.id(), " ", summary.state(),
                                         summary.error().empty() ? "" : ": ", summary.error()));
}

}  // namespace landfall::cli
