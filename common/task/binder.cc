#include "common/task/binder.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace landfall::task {

Binder::Binder(const proto::Entry& term, config::KeyPath path,
               std::span<const Parameter> parameters, sim::World& world, const Offers& offers)
    : term_(term),
      path_(std::move(path)),
      parameters_(parameters),
      world_(world),
      offers_(offers) {}

const Parameter& Binder::Declared(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  CHECK(found != parameters_.end()) << path_.ToString() << " does not declare " << name;
  return *found;
}

const proto::Value& Binder::ValueOf(std::string_view name) const {
  return *FindValue(term_.value(), Declared(name).name);
}

double Binder::Number(std::string_view name) const { return ValueOf(name).number(); }

Range Binder::Interval(std::string_view name) const {
  return ReadRange(ValueOf(name), path_ / name, {}).value();
}

Staged Binder::StagedValue(std::string_view name) const {
  return offers_.StagedAt(path_ / name, Interval(name));
}

std::vector<std::pair<double, double>> Binder::Pairs(std::string_view name) const {
  std::vector<std::pair<double, double>> pairs;
  for (const proto::Value& pair : ValueOf(name).list().items())
    pairs.emplace_back(pair.list().items(0).number(), pair.list().items(1).number());
  return pairs;
}

bool Binder::IsEmptyList(std::string_view name) const {
  return ValueOf(name).has_list() && ValueOf(name).list().items().empty();
}

std::vector<int> Binder::Select(std::string_view name, const sim::NameSet& among) {
  absl::StatusOr<std::vector<int>> selected = among.Select(ValueOf(name), path_ / name);
  status_.Update(selected.status());
  if (selected.ok() && selected->empty()) status_.Update((path_ / name).Error("must not be empty"));
  return std::move(selected).value_or(std::vector<int>());
}

std::vector<int> Binder::Select(std::string_view name, mjtObj type) {
  return Select(name, sim::NameSet::Of(model(), type));
}

std::vector<double> Binder::Assign(std::string_view name, const sim::NameSet& among,
                                   double otherwise) {
  const std::vector<double> defaults(among.names().size(), otherwise);
  absl::StatusOr<std::vector<double>> numbers =
      among.Assign(ValueOf(name), path_ / name, Declared(name).limits, defaults);
  status_.Update(numbers.status());
  return std::move(numbers).value_or(defaults);
}

int Binder::RequireCommand(std::string_view type) {
  const auto found = offers_.command_starts.find(type);
  if (found != offers_.command_starts.end()) return found->second;
  Require(false, absl::StrCat("needs a term of the type '", type, "' under `commands`"));
  return 0;
}

sim::NameSet Binder::RequireFeet() {
  Require(!robot().feet.empty(), "needs `robot.feet`");
  return robot().FootNames(model());
}

void Binder::Require(bool condition, std::string_view otherwise) {
  if (!condition) status_.Update(path_.Error(otherwise));
}

}  // namespace landfall::task
