#include "transfer/report/training_page.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/store/state_text.h"
#include "transfer/report/chart.h"
#include "transfer/report/page_file.h"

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

  [[nodiscard]] Chart Plot(const std::string& title) const {
    Chart chart{.title = title, .x_label = "million samples"};
    for (const Sum& sum : sums_)
      chart.points.emplace_back(sum.x / sum.count / 1e6, sum.y / sum.count);
    chart.has_dots = chart.points.size() < 10;
    return chart;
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

using Curves = std::map<std::string, Curve>;

Curves ReadCurves(const store::RunFolder& run) {
  std::ifstream file(run.metrics_file());
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = absl::StrSplit(line, ',');
  Curves curves;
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
  return curves;
}

Html MainCurves(Curves curves) {
  if (curves.empty()) return Tag("p class=note", "The run has no metrics to plot.");
  std::vector<Chart> charts = {
      curves["success_rate"].Plot("Success, with exploration noise"),
      curves["mean_return"].Plot("Return"),
      curves["stage"].Plot("Stage"),
      curves["episode_seconds"].Plot("Episode length, s"),
      curves["action_std"].Plot("Exploration noise"),
      curves["force_multiple"].Plot(
          "Peak contact force, as a multiple of the robot's weight or payload")};
  charts[0].is_share = true;
  return html::Charts(charts);
}

// Plots every column of metrics.csv whose name begins with one of `prefixes`.
Html Section(const std::string& title, const Curves& curves,
             const std::vector<std::string_view>& prefixes) {
  std::vector<Chart> charts;
  for (const auto& [name, curve] : curves) {
    if (std::ranges::any_of(prefixes,
                            [&name](std::string_view prefix) { return name.starts_with(prefix); }))
      charts.push_back(curve.Plot(name.substr(name.find('/') + 1)));
  }
  return charts.empty() ? Html() : Tag("h2", title) + html::Charts(charts);
}

}  // namespace

Html LearningCurves(const store::RunFolder& run) { return MainCurves(ReadCurves(run)); }

absl::StatusOr<OutputFile> ClaimTrainingPage(const store::RunFolder& run) {
  return ClaimPageFile("train", "", run.path() / "training.html");
}

absl::Status WriteTrainingPage(const store::RunFolder& run) {
  ABSL_ASSIGN_OR_RETURN(const OutputFile file, ClaimTrainingPage(run));
  ABSL_ASSIGN_OR_RETURN(const proto::Summary summary, run.ReadSummary());
  const Curves curves = ReadCurves(run);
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
      Tag("h2", "Learning") + MainCurves(curves) +
      Section("Reward terms, per second", curves, {"reward/"}) +
      Section("Measures", curves, {"measure/"}) +
      Section(
          "PPO updates", curves,
          {"kl_divergence", "learning_rate", "value_loss", "clipped_share", "samples_per_second"});
  return file.Write(html::Page(title, body));
}

}  // namespace landfall::transfer
