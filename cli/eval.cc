#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/telemetry/progress.h"
#include "transfer/evaluate.h"

namespace landfall::cli {
namespace {

template <typename Map, typename Format>
std::string Section(const std::string& title, const Map& values, Format format) {
  Rows rows;
  for (const auto& [name, value] : std::map(values.begin(), values.end()))
    rows.push_back({name, format(value)});
  return rows.empty() ? "" : absl::StrCat(title, "\n", Table(rows, "  "));
}

std::string ReportText(const proto::EvalReport& report) {
  const Rows headline = {
      {"success",
       absl::StrFormat("%.1f%% (95%% interval %.1f%% to %.1f%%)", 100 * report.success_rate(),
                       100 * report.success_rate_low(), 100 * report.success_rate_high())},
      {"mean return", absl::StrFormat("%.2f", report.mean_return())},
      {"mean length", absl::StrFormat("%.2f s", report.mean_length_s())}};
  std::string text = absl::StrCat(
      WithCommas(report.episodes()), " episodes at stage ", report.stage(),
      ", with the policy after ", WithCommas(report.samples()), " samples\n", Table(headline, "  "),
      Section("failures", report.failures(), WithCommas),
      Section("measures", report.measures(),
              [](double mean) {
                return std::isfinite(mean) ? absl::StrFormat("%#.3g", mean) : "not seen";
              }),
      Section("ranges", report.ranges(), [](const proto::EvalReport::Range& range) {
        return range.low() == range.high()
                   ? absl::StrFormat("%.4g", range.low())
                   : absl::StrFormat("%.4g to %.4g", range.low(), range.high());
      }));
  for (const std::string& warning : report.warnings())
    absl::StrAppend(&text, "warning: ", warning, "\n");
  return text;
}

struct Eval {
  void Declare(program::Arguments& arguments) {
    arguments.RequiredText("run", "RUN", run, "A run's folder");
    arguments.Number("--episodes", 1, 1'000'000, options.episodes, "How many episodes to run");
    arguments.Number("--stage", 0, 1000, options.stage,
                     "The stage whose ranges to draw from; by default, the last");
    arguments.Number("--seed", 0, 1'000'000'000, options.seed,
                     "Decides the episodes, which are never those of training");
    arguments.Text("--checkpoint", "latest|best|SAMPLES", options.checkpoint,
                   "The checkpoint to evaluate");
    arguments.Text("--conditions", "FILE", options.conditions,
                   "Another experiment with the same controller, to evaluate in");
    arguments.Texts("--set", "KEY=VALUE", options.overrides,
                    "Change the conditions, such as a command's range; may be repeated");
    arguments.Choice("--engine", {"mujoco"}, engine, "The physics engine");
    arguments.Number("--threads", 1, 4096, options.threads,
                     "Threads; they do not change the result");
  }

  absl::Status Run(program::Output& output) {
    options.run = run;
    ABSL_ASSIGN_OR_RETURN(const proto::EvalReport report, EvaluateWithProgress());
    output.Print(report, ReportText(report));
    return absl::OkStatus();
  }

  [[nodiscard]] absl::StatusOr<proto::EvalReport> EvaluateWithProgress() const {
    telemetry::Progress progress;
    return transfer::Evaluate(options, [&](int finished) {
      progress.Show(static_cast<double>(finished) / options.episodes,
                    absl::StrCat(finished, " of ", options.episodes, " episodes"));
    });
  }

  std::string run;
  std::string engine = "mujoco";
  transfer::EvaluationOptions options{.threads = UsableCpuCount()};
};

}  // namespace

program::Command EvalCommand() {
  return program::MakeCommand<Eval>(
      "eval", "Score a run's policy on seeded episodes, with its mean action.",
      "landfall eval runs/walk --episodes 500 --set commands.velocity.vx_m_s=0.5");
}

}  // namespace landfall::cli
