#include "transfer/report/training_page.h"

#include <array>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "common/store/run_state.h"
#include "common/store/state_text.h"
#include "transfer/report/curve_charts.h"
#include "transfer/report/page_file.h"

namespace landfall::transfer {

using html::Html;
using html::Tag;

Html LearningCurves(const store::RunFolder& run) { return MainCharts(std::array{ReadCurves(run)}); }

absl::StatusOr<OutputFile> ClaimTrainingPage(const store::RunFolder& run) {
  return ClaimPageFile("train", "", run.path() / "training.html");
}

absl::Status WriteTrainingPage(const store::RunFolder& run) {
  ABSL_ASSIGN_OR_RETURN(const OutputFile file, ClaimTrainingPage(run));
  ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, run.ReadSummary());
  const std::string title = "Training: " + summary.name();
  const Html body =
      Tag("h1", title) +
      Tag("p", absl::StrFormat(
                   "State: %s, after %s samples and %.0f s, at stage %d of 0 to %d. Weights: ",
                   store::StateText(summary), WithCommas(summary.samples()), summary.wall_seconds(),
                   summary.stage(), summary.stages() - 1) +
                   Tag("code", summary.weights_sha256())) +
      Tag("p class=note",
          "These curves come from the training episodes. To evaluate the policy, run " +
              Tag("code", "landfall gate") + ".") +
      AllCharts(std::array{ReadCurves(run)});
  const bool is_running = store::StateOf(summary) == store::RunState::kRunning;
  return file.Write(html::Page(title, body, is_running ? kTrainingPageIntervalS : 0));
}

}  // namespace landfall::transfer
