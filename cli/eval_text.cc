#include "cli/eval_text.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "transfer/report/wording.h"

namespace landfall::cli {
namespace {

// With fewer settings than this, a 5th percentile is merely the worst of them.
constexpr int kFewestDrawsShown = 10;

using absl::StrCat;
using absl::StrFormat;
using transfer::Percent;

std::string Section(const std::string& title, const Rows& rows) {
  return rows.empty() ? "" : StrCat(title, "\n", Table(rows, "  "));
}

template <typename Map, typename Format>
Rows Sorted(const Map& values, Format format) {
  Rows rows;
  for (const auto& [name, value] : std::map(values.begin(), values.end()))
    rows.push_back({name, format(value)});
  return rows;
}

// Wraps `text` at 100 columns. The caller has already filled `indent` columns of the first line,
// and later lines are indented to match.
std::string Wrapped(const std::string& text, size_t indent) {
  std::string lines;
  size_t column = indent;
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    const bool breaks = !lines.empty() && column + 1 + word.size() > 100;
    absl::StrAppend(&lines,
                    breaks          ? "\n" + std::string(indent, ' ')
                    : lines.empty() ? ""
                                    : " ",
                    word);
    column = (breaks ? indent : column + 1) + word.size();
  }
  return lines;
}

std::string ComparisonText(const std::string& title, const proto::Comparison& both) {
  Rows rows = {
      {"success", StrFormat("from %s to %s, a change of %+.1f to %+.1f points (95%% interval)",
                            Percent(both.baseline_success_rate()), Percent(both.success_rate()),
                            100 * both.success_change_interval().low(),
                            100 * both.success_change_interval().high())},
      {"mean return",
       StrFormat("from %.2f to %.2f, a change of %+.2f to %+.2f", both.baseline_mean_return(),
                 both.mean_return(), both.return_change_interval().low(),
                 both.return_change_interval().high())},
      {"episodes", StrCat(both.gained(), " gained, ", both.lost(), " lost")}};
  const auto change = [](const proto::Range& interval) {
    return StrFormat("a change of %+.3g to %+.3g", interval.low(), interval.high());
  };
  std::ranges::copy(Sorted(both.measure_change_intervals(), change), std::back_inserter(rows));
  return Section(StrCat(title, ", on the same episodes"), rows);
}

std::string SweepsText(const proto::Stress& stress) {
  Rows rows;
  for (const proto::Sweep& sweep : stress.sweeps())
    rows.push_back({sweep.name(), sweep.end(), transfer::CollapseText(sweep),
                    StrFormat("%.2f range widths beyond the range", sweep.margin())});
  return StrCat(
      Section("where success collapses", rows),
      stress.has_measure_better() ? StrCat("measure better: ", stress.measure_better(), "\n") : "");
}

// Three significant digits, or a whole number from 100 on.
std::string MeasureText(double value) {
  if (!std::isfinite(value)) return "not measured";
  return std::abs(value) < 99.95 ? StrFormat("%#.3g", value) : StrFormat("%.0f", value);
}

Rows MeasureRows(const proto::EvalReport& report) {
  Rows rows = Sorted(report.measures(), MeasureText);
  for (std::vector<std::string>& row : rows) {
    if (const auto median = report.measure_medians().find(row[0]);
        median != report.measure_medians().end())
      row.push_back("median " + MeasureText(median->second));
  }
  return rows;
}

}  // namespace

std::string EvalText(const proto::EvalReport& report) {
  Rows headline = {{"success", transfer::SuccessText(report)},
                   {"mean return", StrFormat("%.2f", report.mean_return())},
                   {"mean length", StrFormat("%.2f s", report.mean_length_s())},
                   {"worst episode", StrCat(report.worst_episode())}};
  if (const proto::Tail& tail = report.tail(); tail.draws_size() >= kFewestDrawsShown)
    headline.push_back(
        {"5th percentile",
         StrFormat("success %s and return %.2f, over physics settings (%d drawn, %d episodes each)",
                   Percent(tail.success_rate_p5()), tail.mean_return_p5(), tail.draws_size(),
                   tail.episodes_per_draw())});
  std::string text =
      StrCat(Section(StrCat(WithCommas(report.episodes()), " episodes at stage ", report.stage(),
                            report.engine() == "bullet" ? " in Bullet" : "",
                            report.engine() == "lanes" ? " in lanes" : "",
                            ", with the policy after ", WithCommas(report.samples()), " samples"),
                     headline),
             Section("failures", Sorted(report.failures(), WithCommas)),
             Section("measures", MeasureRows(report)),
             Section("ranges", Sorted(report.ranges(), transfer::RangeText)));
  if (report.has_stress())
    absl::StrAppend(&text, ComparisonText("with every range 20% wider", report.stress().widened()),
                    SweepsText(report.stress()));
  if (report.has_against())
    text +=
        ComparisonText("from " + report.against().baseline() + " to this run", report.against());
  for (const std::string& difference : report.engine_differences())
    absl::StrAppend(&text, "in Bullet: ", Wrapped(difference, 11), "\n");
  for (const std::string& warning : report.warnings())
    absl::StrAppend(&text, "warning: ", warning, "\n");
  return text;
}

std::string GateText(const proto::GateReport& report) {
  std::string text;
  for (const std::string& warning : report.warnings())
    absl::StrAppend(&text, "warning: ", Wrapped(warning, 9), "\n");
  absl::StrAppend(&text, PrintableText(report.name()), report.passed() ? " passed" : " failed",
                  " the gate, in ", WithCommas(report.total_episodes()), " episodes\n");
  for (const proto::GateCheck& check : report.checks())
    absl::StrAppendFormat(&text, "  %-7s  %-13s  %s\n", transfer::ResultText(check), check.name(),
                          Wrapped(check.message(), 26));
  const proto::Stress& stress = report.evaluation().stress();
  if (stress.has_measure_better())
    absl::StrAppend(&text, "measure better: ", stress.measure_better(),
                    ", where success collapses ", transfer::CollapseText(stress.sweeps(0)), "\n");
  if (!report.loosened().empty())
    absl::StrAppend(
        &text, "settings looser than the defaults: ", absl::StrJoin(report.loosened(), "; "), "\n");
  if (!report.overrides().empty())
    absl::StrAppend(
        &text, "other conditions than the run's: ", absl::StrJoin(report.overrides(), "; "), "\n");
  return StrCat(text, "report: ", report.report(),
                "\nThese results come from simulation alone, and are no safety certificate.\n");
}

}  // namespace landfall::cli
