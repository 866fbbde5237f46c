#include "transfer/report/curve_charts.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace landfall::transfer {
namespace {

using html::Chart;
using html::Html;
using html::Tag;

constexpr size_t kMaxPoints = 400;

// A learning curve with at most kMaxPoints points. Each point is the mean of `stride_` consecutive
// rows, and the stride doubles whenever the curve is full.
class Curve {
 public:
  void Add(double x, double y) {
    if (sums_.empty() || sums_.back().count == stride_) sums_.emplace_back();
    sums_.back().Add({x, y, 1});
    if (sums_.size() < kMaxPoints || sums_.back().count < stride_) return;
    for (size_t i = 0; i < kMaxPoints / 2; ++i) (sums_[i] = sums_[2 * i]).Add(sums_[2 * i + 1]);
    sums_.resize(kMaxPoints / 2);
    stride_ *= 2;
  }

  [[nodiscard]] html::Points Means() const {
    html::Points points;
    for (const Sum& sum : sums_) points.emplace_back(sum.x / sum.count / 1e6, sum.y / sum.count);
    return points;
  }

 private:
  struct Sum {
    void Add(const Sum& more) { *this = {x + more.x, y + more.y, count + more.count}; }

    double x = 0;
    double y = 0;
    double count = 0;
  };

  std::vector<Sum> sums_;
  double stride_ = 1;
};

Chart ChartOf(std::span<const RunCurves> runs, const std::string& column,
              const std::string& title) {
  const auto points_of = [&column](const RunCurves& run) {
    const auto found = run.columns.find(column);
    return found == run.columns.end() ? html::Points() : found->second;
  };
  Chart chart{.title = title,
              .x_label = "million samples",
              .points = points_of(runs.front()),
              .label = runs.front().label};
  chart.has_dots = chart.points.size() < 10;
  for (const RunCurves& run : runs.subspan(1)) chart.others.push_back({run.label, points_of(run)});
  return chart;
}

// Plots every column of metrics.csv whose name begins with one of `prefixes`.
Html CurveSection(const std::string& title, std::span<const RunCurves> runs,
                  const std::vector<std::string_view>& prefixes) {
  std::set<std::string> names;
  for (const RunCurves& run : runs) {
    for (const auto& [name, points] : run.columns) {
      if (std::ranges::any_of(
              prefixes, [&name](std::string_view prefix) { return name.starts_with(prefix); }))
        names.insert(name);
    }
  }
  std::vector<Chart> charts;
  charts.reserve(names.size());
  for (const std::string& name : names)
    charts.push_back(ChartOf(runs, name, name.substr(name.find('/') + 1)));
  return charts.empty() ? Html() : Tag("h2", title) + html::Charts(charts);
}

}  // namespace

RunCurves ReadCurves(const store::RunFolder& run) {
  std::ifstream file(run.metrics_file());
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = absl::StrSplit(line, ',');
  std::map<std::string, Curve> curves;
  while (std::getline(file, line)) {
    const std::vector<std::string_view> cells = absl::StrSplit(line, ',');
    double samples = 0;
    if (cells.size() != names.size() || !absl::SimpleAtod(cells[0], &samples) ||
        !std::isfinite(samples))
      continue;
    for (size_t i = 1; i < cells.size(); ++i) {
      if (double value = 0; absl::SimpleAtod(cells[i], &value) && std::abs(value) < 1e100)
        curves[names[i]].Add(samples, value);
    }
  }
  RunCurves read;
  for (const auto& [name, curve] : curves) read.columns[name] = curve.Means();
  return read;
}

Html MainCharts(std::span<const RunCurves> runs) {
  if (std::ranges::all_of(runs, [](const RunCurves& run) { return run.columns.empty(); }))
    return Tag("p class=note", "The run has no metrics to plot.");
  std::vector<Chart> charts = {
      ChartOf(runs, "success_rate", "Success, with exploration noise"),
      ChartOf(runs, "mean_return", "Return"),
      ChartOf(runs, "stage", "Stage"),
      ChartOf(runs, "episode_seconds", "Episode length, s"),
      ChartOf(runs, "action_std", "Exploration noise"),
      ChartOf(runs, "force_multiple",
              "Peak contact force, as a multiple of the robot's weight or payload")};
  charts[0].is_share = true;
  return html::Charts(charts);
}

Html AllCharts(std::span<const RunCurves> runs) {
  return Tag("h2", "Learning") + MainCharts(runs) +
         CurveSection("Reward terms, per second", runs, {"reward/"}) +
         CurveSection("Measures", runs, {"measure/"}) +
         CurveSection("PPO updates", runs,
                      {"kl_divergence", "learning_rate", "value_loss", "clipped_share",
                       "samples_per_second"});
}

}  // namespace landfall::transfer
