#include <cmath>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/commands.h"
#include "cli/experiment_id.h"
#include "cli/remote.h"
#include "cli/summary_text.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "common/store/run_state.h"

namespace landfall::cli {
namespace {

struct Resume {
  void Declare(program::Arguments& arguments) {
    DeclareId(arguments, id);
    arguments.Texts("--set", "budget.samples=N", overrides,
                    "Change the budget; nothing else may change");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(const proto::ResumeRequest request, MakeRequest());
    ABSL_ASSIGN_OR_RETURN(const proto::Summary summary,
                          UnknownIdAsBadInput(client.Resume(request)));
    if (store::StateOf(summary) == store::RunState::kSucceeded)
      LOG(INFO) << "the experiment has used its whole budget; to train further, raise the budget "
                   "with --set budget.samples=N";
    output.Print(summary, SummaryText(summary));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::ResumeRequest> MakeRequest() const {
    proto::ResumeRequest request;
    request.set_id(id);
    for (const std::string& assignment : overrides) {
      std::string_view value = assignment;
      const double samples = absl::ConsumePrefix(&value, "budget.samples=")
                                 ? config::ParseNumber(value).value_or(0)
                                 : 0;
      if (samples < 1 || samples > 1e18 || samples != std::floor(samples)) {
        return absl::InvalidArgumentError(absl::StrCat(
            "--set ", Quoted(assignment),
            ": a resumed experiment may change only budget.samples, to a positive whole number"));
      }
      request.set_budget_samples(static_cast<int64_t>(samples));
    }
    return request;
  }

  std::string id;
  std::vector<std::string> overrides;
  Remote remote;
};

}  // namespace

program::Command ResumeCommand() {
  return program::MakeCommand<Resume>("resume",
                                      "Queue a stopped, failed or finished experiment again.",
                                      "landfall resume 3 --set budget.samples=8e6");
}

}  // namespace landfall::cli
