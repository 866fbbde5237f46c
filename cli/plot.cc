#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "transfer/report/plot_page.h"

namespace landfall::cli {
namespace {

struct Plot {
  void Declare(program::Arguments& arguments) {
    arguments.Files("runs", "RUN", runs, "The runs' folders");
    arguments.RequiredText("--out", "FILE", page, "The page to write; its name must end in .html");
  }

  absl::Status Run(program::Output& output) const {
    ABSL_ASSIGN_OR_RETURN(const proto::PlotReport report, transfer::PlotRuns(runs, page));
    constexpr int kMostListed = 5;
    const auto& keys = report.differing_keys();
    std::string text = absl::StrCat(page, ": ", runs.size(), runs.size() == 1 ? " run" : " runs");
    if (!keys.empty())
      absl::StrAppend(&text, ", which differ in ",
                      keys.size() > kMostListed ? absl::StrCat(keys.size(), " keys")
                                                : absl::StrJoin(keys, ", "));
    output.Print(report, text + "\n");
    return absl::OkStatus();
  }

  std::vector<std::string> runs;
  std::string page;
};

}  // namespace

program::Command PlotCommand() {
  return program::MakeCommand<Plot>(
      "plot", "Draw several runs' curves on one page, with the keys in which they differ.",
      "landfall plot runs/seeds/* --out seeds.html");
}

}  // namespace landfall::cli
