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
    arguments.Files("ids", "ID", ids, "The experiments' ids; if one is unknown, none is resumed");
    arguments.Texts("--set", "budget.samples=N", overrides,
                    "Change the budget; nothing else may change");
    remote.Declare(arguments);
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const rpc::ControlClient client, remote.Client());
    ABSL_ASSIGN_OR_RETURN(proto::ResumeRequest request, MakeRequest());
    if (ids.size() > 1) {
      for (const std::string& id : ids)
        ABSL_RETURN_IF_ERROR(UnknownIdAsBadInput(client.GetStatus(id)).status());
    }
    proto::ExperimentList list;
    std::string text;
    for (const std::string& id : ids) {
      request.set_id(id);
      const absl::StatusOr<proto::Summary> summary = UnknownIdAsBadInput(client.Resume(request));
      if (!summary.ok()) return NameRefused(id, summary.status());
      LOG_IF(INFO, store::StateOf(*summary) == store::RunState::kSucceeded)
          << "experiment " << id
          << " has used its whole budget; to train further, raise the budget with --set "
             "budget.samples=N";
      *list.add_experiments() = *summary;
      text += SummaryText(*summary);
    }
    if (ids.size() == 1) {
      output.Print(list.experiments(0), text);
    } else {
      output.Print(list, text);
    }
    return absl::OkStatus();
  }

  // The learner resumes one experiment at a time, so the user must learn how far the command got.
  [[nodiscard]] absl::Status NameRefused(const std::string& id, const absl::Status& refusal) const {
    if (ids.size() == 1) return refusal;
    return {refusal.code(),
            absl::StrCat("experiment ", id,
                         " and the ids after it were not resumed: ", refusal.message())};
  }

  [[nodiscard]] absl::StatusOr<proto::ResumeRequest> MakeRequest() const {
    proto::ResumeRequest request;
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

  std::vector<std::string> ids;
  std::vector<std::string> overrides;
  Remote remote;
};

}  // namespace

program::Command ResumeCommand() {
  return program::MakeCommand<Resume>("resume",
                                      "Queue stopped, failed or finished experiments again.",
                                      "landfall resume 3 --set budget.samples=8e6");
}

}  // namespace landfall::cli
