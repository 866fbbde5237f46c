#include "transfer/identify/estimates.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"
#include "common/config/from_tree.h"
#include "common/config/scalar.h"
#include "common/config/to_yaml.h"
#include "task/expression/formula.h"
#include "transfer/eval/scenario.h"

namespace landfall::transfer {
namespace {

constexpr std::string_view kFittedPrefix = "fitted_";

// Replaces the unknowns' names in a formula by "_0", "_1" and so on, which Formula reads.
absl::StatusOr<std::string> WithNumberedNames(std::string_view text,
                                              const ReplayModel& replay_model,
                                              const config::KeyPath& key) {
  std::vector<std::string> names;
  names.reserve(replay_model.unknowns.size());
  for (const Unknown& unknown : replay_model.unknowns) names.push_back(unknown.term.name());
  const std::vector<std::string> functions = task::expression::Formula::Names();
  const auto is_inner = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  std::string numbered;
  while (!text.empty()) {
    const std::string word(text.begin(),
                           std::max(text.begin() + 1, std::ranges::find_if_not(text, is_inner)));
    text.remove_prefix(word.size());
    // A rig may extend its own overlay, in which the names have the prefix.
    const auto found = std::min(std::ranges::find(names, word),
                                std::ranges::find(names, absl::StrCat(kFittedPrefix, word)));
    if (found == names.end() && (absl::ascii_isalpha(word[0]) || word[0] == '_') &&
        std::ranges::count(functions, word) == 0)
      return key.Error(Quoted(word) + " is not a fitted parameter; " + Suggest(word, names));
    numbered += found == names.end() ? word : absl::StrCat("_", found - names.begin());
  }
  return numbered;
}

void SetValue(double value, double deviation, const Fit& fit, proto::Estimate& estimate) {
  estimate.set_value(value);
  estimate.set_standard_deviation(deviation);
  const double reach = fit.IntervalFactor() * deviation;
  *estimate.mutable_interval() = MakeRange(value - reach, value + reach);
}

// Removes the term's parameters that have their default values.
void DropDefaults(proto::Entry& term) {
  const auto& declared = task::RandomizerOf(term).parameters;
  const auto is_default = [&declared](const proto::Entry& given) {
    const auto found = std::ranges::find(declared, given.name(), &task::Parameter::name);
    return found != declared.end() && !found->fallback.empty() &&
           config::ToYaml(config::ValueFromLiteral(found->fallback)) ==
               config::ToYaml(given.value());
  };
  auto& entries = *term.mutable_value()->mutable_mapping()->mutable_entries();
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_default), entries.end());
}

}  // namespace

double Rounded(double value) {
  return std::stod(absl::StrFormat("%.4g", std::abs(value) < 1e-30 ? 0 : value));
}

proto::Estimate EstimateOf(const ReplayModel& replay_model, const Fit& fit, size_t unknown,
                           double floor, double least) {
  const Unknown& about = replay_model.unknowns[unknown];
  const double value = fit.values[unknown];
  proto::Estimate estimate;
  estimate.set_name(about.term.name());
  estimate.set_type(task::TypeOf(about.term));
  estimate.set_start(about.start);
  *estimate.mutable_prior() = MakeRange(about.prior.low, about.prior.high);
  SetValue(value, fit.Deviation(unknown), fit, estimate);
  proto::Range& interval = *estimate.mutable_interval();
  const auto clip = [&interval](double low, double high) {
    interval = MakeRange(std::max(interval.low(), low), std::min(interval.high(), high));
  };
  const sim::Limits limits = task::LimitsOf(about.term);
  clip(limits.min, limits.max);
  estimate.set_determined(interval.high() - interval.low() < about.width() / 2);
  if (!estimate.determined()) clip(about.prior.low, about.prior.high);
  const double reach = std::max({2 * estimate.standard_deviation(), floor * std::abs(value),
                                 floor * about.width() / 10, least});
  *estimate.mutable_range() = estimate.determined()
                                  ? MakeRange(Rounded(std::max(value - reach, limits.min)),
                                              Rounded(std::min(value + reach, limits.max)))
                                  : estimate.prior();
  return estimate;
}

absl::StatusOr<proto::Estimate> Derive(const proto::Entry& formula, const ReplayModel& replay_model,
                                       const Fit& fit) {
  const config::KeyPath key{"rig", "derived", formula.name()};
  if (!formula.value().has_text())
    return key.Error("must be a formula, such as m2 * (0.3 - offset)");
  const absl::StatusOr<std::string> text =
      WithNumberedNames(formula.value().text(), replay_model, key);
  if (!text.ok()) return text.status();
  task::expression::Formula compiled(*text, fit.values.size());
  if (const auto& problem = compiled.problem()) return key.Error(problem->message);
  const auto at = [&compiled](std::span<const double> values) {
    std::ranges::copy(values, compiled.variables().begin());
    return compiled.Evaluate();
  };
  const double value = at(fit.values);
  std::vector<double> slopes(fit.values.size());
  for (const size_t i : fit.free) {
    std::vector<double> moved = fit.values;
    const double step = 1e-6 * replay_model.unknowns[i].width();
    moved[i] += step;
    slopes[i] = (at(moved) - value) / step;
  }
  proto::Estimate estimate;
  estimate.set_name(formula.name());
  estimate.set_start(at(replay_model.Starts()));
  SetValue(value, fit.DeviationOf(slopes), fit, estimate);
  estimate.set_determined(estimate.interval().high() - value < 0.1 * std::abs(value));
  return estimate;
}

std::string RandomizerLine(const Unknown& unknown, const proto::Estimate& estimate,
                           std::string_view distribution) {
  proto::Entry term = unknown.term;
  std::string name = term.name();
  if (!name.starts_with(kFittedPrefix)) name.insert(0, kFittedPrefix);
  if (name.size() > config::kLongestName)
    name = absl::StrFormat("%s_%08x", name.substr(0, config::kLongestName - 9),
                           Random::Label(name) >> 32);
  ParameterOf(term, "range") = RangeValue({estimate.range().low(), estimate.range().high()});
  ParameterOf(term, "nominal").set_number(Rounded(estimate.value()));
  ParameterOf(term, "distribution").set_text(distribution);
  if (name != unknown.source) ParameterOf(term, "replaces").set_text(unknown.source);
  DropDefaults(term);
  return absl::StrCat("  ", name, ": ", config::ToYaml(term.value()));
}

}  // namespace landfall::transfer
