#include "transfer/report/plot_page.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "common/config/bundled_paths.h"
#include "common/config/experiment_file.h"
#include "common/config/to_yaml.h"
#include "common/store/state_text.h"
#include "transfer/report/curve_charts.h"
#include "transfer/report/page_file.h"

namespace landfall::transfer {
namespace {

using html::Html;
using html::Tag;

constexpr size_t kMostPlottedRuns = 100;
// With more runs than this, a legend on each chart would be larger than the chart.
constexpr size_t kMostRunsInLegend = 8;
// A longer table of differences starts folded, so that the curves are on the first screen.
constexpr size_t kMostOpenKeys = 8;
constexpr size_t kLongestShownValue = 200;

Html RunLabel(size_t index, const std::string& text) {
  return Tag(absl::StrFormat(R"(b style="color:%s")", html::LineColour(index)), text);
}

// Each run has its own copies of its files, so only their names say anything.
proto::Experiment WithFileNames(proto::Experiment experiment) {
  const auto shorten = [](std::string& path) { path = std::filesystem::path(path).filename(); };
  for (std::string* path : config::BundledPaths(experiment)) shorten(*path);
  std::ranges::for_each(*experiment.mutable_demonstrations()->mutable_logs(), shorten);
  return experiment;
}

// A row for each key in which some experiment differs from the first, with a column for each run.
html::Rows DifferenceRows(const std::vector<proto::Experiment>& experiments,
                          proto::PlotReport& report) {
  std::vector<std::vector<std::string>> values;
  auto& keys = *report.mutable_differing_keys();
  for (size_t run = 1; run < experiments.size(); ++run) {
    for (const auto& [key, first, own] : config::Differences(experiments[0], experiments[run])) {
      const auto row = std::ranges::find(keys, key) - keys.begin();
      if (row == keys.size()) {
        keys.Add(std::string(key));
        values.emplace_back(experiments.size(), first);
      }
      values[row][run] = own;
    }
  }
  html::Rows rows = {{"key"}};
  for (size_t run = 0; run < experiments.size(); ++run)
    rows[0].push_back(RunLabel(run, absl::StrCat(run + 1)));
  for (int i = 0; i < keys.size(); ++i) {
    rows.push_back({Tag("code style=white-space:nowrap", keys[i])});
    for (const std::string& value : values[i])
      rows.back().emplace_back(value.size() > kLongestShownValue
                                   ? PrintableText(value, kLongestShownValue) + "..."
                                   : value);
  }
  return rows;
}

}  // namespace

absl::StatusOr<proto::PlotReport> PlotRuns(const std::vector<std::string>& folders,
                                           const std::string& page) {
  if (folders.size() > kMostPlottedRuns)
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", folders.size(), " runs; the limit is ", kMostPlottedRuns));
  ABSL_ASSIGN_OR_RETURN(const OutputFile file, ClaimPageFile("plot", page, page));
  proto::PlotReport report;
  report.set_file(page);
  std::vector<proto::Experiment> experiments;
  std::vector<RunCurves> curves;
  html::Rows runs = {{"", "run", "state", "samples", "time, s", "stage", "success"}};
  for (const std::string& folder : folders) {
    const store::RunFolder run(folder);
    const absl::StatusOr<proto::Summary> summary = run.ReadSummary();
    if (!summary.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(folder, " is not a run's folder: ", summary.status().message(),
                       "; for the runs of a sweep, give FOLDER/*/"));
    ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile read,
                          config::ReadExperimentFile(run.experiment_file()));
    const size_t index = experiments.size();
    experiments.push_back(WithFileNames(read.experiment));
    curves.push_back(ReadCurves(run));
    if (folders.size() <= kMostRunsInLegend) curves.back().label = absl::StrCat(index + 1);
    runs.push_back(
        {RunLabel(index, absl::StrCat(index + 1)), RunLabel(index, folder),
         store::StateText(*summary), WithCommas(summary->samples()),
         absl::StrFormat("%.0f", summary->wall_seconds()), absl::StrCat(summary->stage()),
         summary->window_episodes() > 0 ? absl::StrFormat("%.0f%%", 100 * summary->success_rate())
                                        : "-"});
    report.add_runs(folder);
  }
  const html::Rows differences = DifferenceRows(experiments, report);
  Html body = Tag("h1", "Runs") + html::Table(runs);
  if (const size_t keys = differences.size() - 1; keys > 0)
    body +=
        Tag(keys > kMostOpenKeys ? "details" : "details open",
            Tag("summary", absl::StrCat("Keys that differ: ", keys)) + html::Table(differences));
  ABSL_RETURN_IF_ERROR(file.Write(html::Page("Runs", body + AllCharts(curves))));
  return report;
}

}  // namespace landfall::transfer
