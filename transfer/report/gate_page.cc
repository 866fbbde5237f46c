#include "transfer/report/gate_page.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "transfer/report/chart.h"
#include "transfer/report/training_page.h"
#include "transfer/report/wording.h"

namespace landfall::transfer {
namespace {

using absl::StrCat;
using absl::StrFormat;
using html::Chart;
using html::Html;
using html::Rows;
using html::Table;
using html::Tag;

template <typename Texts>
Html List(const Texts& texts) {
  Html items;
  for (const auto& text : texts) items += Tag("li", text);
  return Tag("ul", items);
}

Html Verdict(const proto::GateReport& report) {
  std::vector<Html> reasons;
  for (const proto::GateCheck& check : report.checks()) {
    if (!check.passed())
      reasons.push_back(Tag("b", StrCat(check.name(), check.skipped() ? ", skipped: " : ": ")) +
                        check.message());
  }
  Html box;
  for (const std::string& warning : report.warnings()) box += Tag("p", Tag("b", warning));
  box += report.passed() ? Tag("b", "Passed") +
                               Tag("p", StrCat("All ", report.checks_size(), " checks passed."))
                         : Tag("b", "Failed") + List(reasons);
  if (!report.loosened().empty())
    box +=
        Tag("p", Tag("b", "Easier than the defaults: ") + absl::StrJoin(report.loosened(), "; "));
  if (!report.overrides().empty())
    box += Tag("p", Tag("b", "Changed for this test: ") + absl::StrJoin(report.overrides(), "; "));
  return Tag(report.passed() ? R"(div class="verdict pass" id=verdict)"
                             : R"(div class="verdict fail" id=verdict)",
             box) +
         Tag("p",
             Tag("b", "This is no safety certificate. ") +
                 "Every figure is from simulation, which covers only the effects listed below. "
                 "Make the first trials with scaled-down limits, with the robot held or "
                 "fenced, and with an emergency stop in hand.");
}

Html Checks(const proto::GateReport& report) {
  Rows rows = {{"check", "result", "episodes", "finding"}};
  for (const proto::GateCheck& check : report.checks())
    rows.push_back({check.name(),
                    Tag(check.passed() && !check.skipped() ? "b class=pass" : "b class=fail",
                        ResultText(check)),
                    check.episodes() > 0 ? WithCommas(check.episodes()) : "", check.message()});
  return Tag("h2", "Checks") + Table(rows) +
         Tag("p class=note",
             "Penetration, force, torque and chatter are 95th percentiles over the episodes that "
             "did not end early. For an arm, force covers all episodes. A loss is the share of the "
             "successes that is lost with the widened ranges or in Bullet.");
}

Html Tail(const proto::Tail& tail, double limit) {
  constexpr int kWorstShown = 5;
  Chart success{.title = "Success by physics setting",
                .x_label = "percentile",
                .is_share = true,
                .rule = limit,
                .band = std::pair(0, 5)};
  Chart returns{
      .title = "Return by physics setting", .x_label = "percentile", .band = std::pair(0, 5)};
  std::vector<double> sorted;
  for (const proto::Tail::Draw& draw : tail.draws()) sorted.push_back(draw.mean_return());
  std::ranges::sort(sorted);
  for (int i = 0; i < tail.draws_size(); ++i) {
    success.points.emplace_back(100.0 * (i + 1) / tail.draws_size(), tail.draws(i).success_rate());
    returns.points.emplace_back(success.points.back().first, sorted[i]);
  }
  Rows rows = {{"the worst settings"}, {Tag("b", "success")}, {Tag("b", "return")}};
  for (int i = 0; i < std::min(kWorstShown, tail.draws_size()); ++i) {
    const proto::Tail::Draw& draw = tail.draws(i);
    rows[0].emplace_back(StrCat(i + 1));
    rows[1].push_back(Tag("b", Percent(draw.success_rate())));
    rows[2].push_back(Tag("b", NumberOrDash(draw.mean_return())));
    size_t row = 3;
    for (const auto& [name, value] : std::map(draw.values().begin(), draw.values().end())) {
      if (i == 0) rows.push_back({name});
      rows[row++].emplace_back(NumberOrDash(value));
    }
  }
  return Tag("h2", "The tail") +
         Tag("p", StrFormat("The gate drew %d settings of the physics, and ran %d episodes in "
                            "each. Over those settings, the 5th percentile is %s for the success "
                            "rate and %.2f for the mean return.",
                            tail.draws_size(), tail.episodes_per_draw(),
                            Percent(tail.success_rate_p5()), tail.mean_return_p5())) +
         html::Charts({success, returns}) + Table(rows);
}

Html Sweeps(const proto::Stress& stress) {
  std::vector<Chart> charts;
  Rows rows = {
      {"randomizer", "tested range", "end", "success collapses", "margin, in widths of the range"}};
  for (const proto::Sweep& sweep : stress.sweeps()) {
    rows.push_back({sweep.name(), RangeText(sweep.range()), sweep.end(), CollapseText(sweep),
                    StrFormat("%s%.2f", sweep.collapses() ? "" : "over ", sweep.margin())});
    auto chart = std::ranges::find(charts, sweep.name(), &Chart::title);
    if (chart == charts.end())
      chart = charts.insert(chart, {.title = sweep.name(),
                                    .is_share = true,
                                    .has_dots = true,
                                    .rule = stress.widened().baseline_success_rate() / 2,
                                    .band = std::pair(sweep.range().low(), sweep.range().high())});
    for (const proto::Sweep::Point& point : sweep.points())
      chart->points.emplace_back(point.value(), point.success_rate());
    std::ranges::sort(chart->points);
  }
  const Html advice =
      stress.has_measure_better()
          ? Tag("b", StrCat("Measure ", stress.measure_better(),
                            " more precisely on the robot: it has the smallest margin."))
          : Html("No sweep made success collapse.");
  return Tag("h2", "Collapse curves") +
         Tag("p", StrFormat("Each end of each range was moved outwards on its own, with %d "
                            "episodes at each point. The tested range is shaded. Below the dashed "
                            "line, success has collapsed to under half of its usual rate. ",
                            stress.sweep_episodes()) +
                      advice) +
         html::Charts(charts) + Table(rows);
}

template <typename Map, typename Format>
void AddSideBySide(const std::string& prefix, const Map& mujoco, const Map& bullet, Format format,
                   Rows& rows) {
  std::set<std::string> names;
  for (const Map* values : {&mujoco, &bullet}) {
    for (const auto& [name, value] : *values) names.insert(name);
  }
  for (const std::string& name : names)
    rows.push_back({prefix + name, format(mujoco.contains(name) ? mujoco.at(name) : 0, 0),
                    format(bullet.contains(name) ? bullet.at(name) : 0, 1)});
}

Html Engines(const proto::GateReport& report) {
  const std::array both = {&report.evaluation(), &report.bullet()};
  Rows rows = {{"", "MuJoCo", "Bullet"}, {"episodes"}, {"success"}, {"mean return"}};
  for (const proto::EvalReport* engine : both) {
    rows[1].emplace_back(WithCommas(engine->episodes()));
    rows[2].emplace_back(SuccessText(*engine));
    rows[3].emplace_back(StrFormat("%.2f", engine->mean_return()));
  }
  AddSideBySide(
      "failed by ", both[0]->failures(), both[1]->failures(),
      [&both](double count, int engine) { return Percent(count / both[engine]->episodes()); },
      rows);
  AddSideBySide(
      "", both[0]->measures(), both[1]->measures(),
      [](double value, int /*engine*/) { return NumberOrDash(value); }, rows);
  const proto::Comparison& paired = report.engines();
  return Tag("h2", "Two engines") + Table(rows) +
         Tag("p", StrFormat("Of the same %d episodes, %d succeed only in MuJoCo and %d only in "
                            "Bullet. Bullet's model differs from MuJoCo's in these ways:",
                            paired.episodes(), paired.lost(), paired.gained())) +
         List(report.bullet().engine_differences());
}

Html Randomized(const proto::GateReport& report) {
  Rows rows = {{"randomizer", "trained on", "tested", "widened"}};
  for (const proto::GateReport::Randomizer& row : report.randomized())
    rows.push_back({row.name(), row.has_trained() ? RangeText(row.trained()) : "none",
                    RangeText(row.tested()),
                    RangeText(report.evaluation().stress().widened_ranges().at(row.name()))});
  return Tag("h2", "What was randomized") + (rows.size() > 1 ? Table(rows) : Tag("p", "Nothing.")) +
         (report.not_randomized().empty()
              ? Html()
              : Tag("p", Tag("b", "Not randomized, and so not tested: ") +
                             absl::StrJoin(report.not_randomized(), ", ") + "."));
}

}  // namespace

std::string GatePage(const proto::GateReport& report, const store::RunFolder& run) {
  const proto::EvalReport& evaluation = report.evaluation();
  const std::string title = "Release gate: " + report.name();
  Html body =
      Tag("h1", title) +
      Tag("p class=note",
          StrCat(WithCommas(report.total_episodes()), " episodes with seed ", evaluation.seed(),
                 ", in the conditions of ", report.conditions(), ", run by Landfall ",
                 report.software_version(), ". SHA-256 of the weights after ",
                 WithCommas(evaluation.samples()), " samples: ") +
              Tag("code id=weights", report.weights_sha256()));
  body += Verdict(report) + Checks(report);
  if (evaluation.has_tail())
    body += Tail(evaluation.tail(),
                 std::ranges::find(report.checks(), "tail", &proto::GateCheck::name)->limit());
  if (!evaluation.stress().sweeps().empty()) body += Sweeps(evaluation.stress());
  if (report.has_engines()) body += Engines(report);
  body += Randomized(report) + Tag("h2", "Learning") + LearningCurves(run);
  return html::Page(title, body);
}

}  // namespace landfall::transfer
