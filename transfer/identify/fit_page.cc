#include "transfer/identify/fit_page.h"

#include <cmath>

#include "transfer/identify/fit_wording.h"
#include "transfer/report/chart.h"

namespace landfall::transfer {
namespace {

using html::Html;
using html::Tag;

// The charts show this much of the windows, end to end, with points at least kShownStepS apart.
constexpr double kShownS = 6;
constexpr double kShownStepS = 0.01;

Html TableOf(const TextRows& text) {
  html::Rows rows;
  for (const std::vector<std::string>& row : text) rows.emplace_back(row.begin(), row.end());
  return rows.empty() ? Html() : html::Table(rows);
}

// `value_at` takes a window's index and an index into its `measured`.
template <typename Value>
html::Points Curve(const ReplayModel& replay_model, const Evidence& evidence, size_t channel,
                   Value value_at) {
  html::Points points;
  double before_s = 0;
  for (size_t i = 0; i < evidence.windows.size(); ++i) {
    const Window& window = evidence.windows[i];
    for (size_t sample = 0; sample < window.samples(); ++sample) {
      const double time_s = before_s + window.sample_steps[sample] * replay_model.timestep_s();
      const double value = value_at(i, sample * evidence.channels.size() + channel);
      if (time_s > kShownS) return points;
      if (std::isfinite(value) && (points.empty() || time_s >= points.back().first + kShownStepS))
        points.emplace_back(time_s, value);
    }
    before_s += window.steps * replay_model.timestep_s();
  }
  return points;
}

// With `as_errors`, the measured values are subtracted from every curve.
Html Charts(const ReplayModel& replay_model, const Evidence& evidence,
            const std::vector<Replayed>& replays, bool as_errors) {
  std::vector<html::Chart> charts;
  for (size_t i = 0; i < evidence.channels.size(); ++i) {
    const Channel& channel = evidence.channels[i];
    if (as_errors ? channel.kind != evidence.channels[0].kind
                  : channel.kind == Channel::Kind::kJointVelocity)
      continue;
    const auto curve = [&](const Replayed* replay) {
      return Curve(replay_model, evidence, i, [&](size_t window, size_t at) {
        const double real = evidence.windows[window].measured[at];
        return (replay != nullptr ? replay->predicted[window][at] : real) - (as_errors ? real : 0);
      });
    };
    charts.push_back({.title = channel.label,
                      .x_label = "seconds",
                      .points = curve(nullptr),
                      .others = {{replays.back().label, curve(&replays.back())},
                                 {replays.front().label, curve(&replays.front())}},
                      .label = "real"});
  }
  return html::Charts(charts);
}

Html Overlays(const ReplayModel& replay_model, const Evidence& evidence,
              const std::vector<Replayed>& replays) {
  if (replays.empty()) return {};
  return Tag("h2", "Real and simulated") +
         Tag("p class=note",
             "The first windows, end to end, in SI units. In each, the simulation starts from the "
             "robot's state and gets only the logged targets.") +
         Charts(replay_model, evidence, replays, false) + Tag("h2", "Simulated minus real") +
         Charts(replay_model, evidence, replays, true);
}

template <typename Texts>
Html List(const Texts& texts) {
  Html items;
  for (const std::string& text : texts) items += Tag("li", text);
  return texts.empty() ? Html() : Tag("ul", items);
}

}  // namespace

std::string IdentifyPage(const std::string& name, const proto::IdentifyReport& report,
                         const ReplayModel& replay_model, const Evidence& evidence,
                         const std::vector<Replayed>& replays) {
  const Html failure =
      report.failed() ? Tag(R"(div class="verdict fail")",
                            Tag("b", "The fit failed. The causes to check, the likeliest first:") +
                                List(report.likely_causes()))
                      : Html();
  return html::Page(
      "Fit of " + name,
      Tag("h1", "Fit of " + name) + failure + Tag("p", SplitText(report)) +
          List(report.warnings()) + Tag("h2", "Errors on held-out data") +
          TableOf(ValidationRows(report.validation())) + Tag("h2", "Parameters") +
          Tag("p class=note",
              "The intervals come from how much the windows disagree. They do not cover an error "
              "of the model that is the same throughout.") +
          TableOf(EstimateRows(report.derived())) + TableOf(EstimateRows(report.parameters())) +
          Overlays(replay_model, evidence, replays));
}

std::string ComparePage(const std::string& name, const proto::CompareReport& report,
                        const ReplayModel& replay_model, const Evidence& evidence,
                        const std::vector<Replayed>& replays) {
  std::vector<std::string> findings;
  for (const proto::Discrepancy& finding : report.findings()) findings.push_back(finding.message());
  TextRows facts = ComparisonRows(report);
  facts.insert(facts.begin(), {"The loop", ""});
  return html::Page(
      name + " on the robot",
      Tag("h1", name + " on the robot") +
          Tag(report.healthy() ? R"(div class="verdict pass")" : R"(div class="verdict fail")",
              Tag("b", VerdictText(report)) + List(findings)) +
          List(report.warnings()) + TableOf(facts) + TableOf(EstimateRows(report.parameters())) +
          Overlays(replay_model, evidence, replays));
}

}  // namespace landfall::transfer
