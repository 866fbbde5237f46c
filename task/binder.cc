#include "task/binder.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::task {

Binder::Binder(const proto::Entry& term, config::KeyPath path,
               std::span<const Parameter> parameters, sim::World& world,
               expression::Programs& programs, const Offers& offers)
    : term_(term),
      path_(std::move(path)),
      parameters_(parameters),
      world_(world),
      programs_(programs),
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

int Binder::Count(std::string_view name) {
  const auto count = static_cast<int>(Number(name));
  if (count != Number(name))
    Reject(name, "must be a whole number, not " + NumberText(Number(name)));
  return count;
}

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

std::array<double, 3> Binder::Vector(std::string_view name) const {
  const auto& items = ValueOf(name).list().items();
  return {items[0].number(), items[1].number(), items[2].number()};
}

bool Binder::IsEmptyList(std::string_view name) const {
  return ValueOf(name).has_list() && ValueOf(name).list().items().empty();
}

std::vector<int> Binder::Select(std::string_view name, const sim::NameSet& among) {
  absl::StatusOr<std::vector<int>> selected = among.Select(ValueOf(name), path_ / name);
  status_.Update(selected.status());
  if (selected.ok() && selected->empty()) status_.Update((path_ / name).Error("must not be empty"));
  if (selected.ok()) NoteSelection(name, among, *selected);
  return std::move(selected).value_or(std::vector<int>());
}

void Binder::NoteSelection(std::string_view name, const sim::NameSet& among,
                           std::span<const int> chosen) {
  std::vector<std::string>& names = selections_[std::string(name)];
  names.clear();
  for (const int index : chosen) names.push_back(among.names()[index]);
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
  const auto found = std::ranges::find(offers_.commands, type, &Offers::CommandPlace::type);
  if (found != offers_.commands.end()) return found->start;
  Require(false, absl::StrCat("needs a term of the type '", type, "' under `commands`"));
  return 0;
}

sim::NameSet Binder::RequireFeet() {
  Require(!robot().feet.empty(), "needs `robot.feet`");
  return robot().FootNames();
}

void Binder::Require(bool condition, std::string_view otherwise) {
  if (!condition) status_.Update(path_.Error(otherwise));
}

void Binder::Reject(std::string_view name, std::string_view message) {
  status_.Update((path_ / name).Error(message));
}

std::string Binder::Text(std::string_view name) const {
  return ValueOf(name).has_number() ? NumberText(Number(name)) : ValueOf(name).text();
}

absl::StatusOr<sim::Frame> Binder::FindFrame(const std::string& frame) const {
  if (const std::optional<sim::Frame>& tool = robot().tool; frame == "tool" && tool) return *tool;
  return sim::FindFrame(model(), frame);
}

sim::Frame Binder::Frame(std::string_view name) {
  const absl::StatusOr<sim::Frame> frame = FindFrame(Text(name));
  if (!frame.ok()) Reject(name, frame.status().message());
  return frame.value_or(sim::Frame{mjOBJ_XBODY, 0});
}

}  // namespace landfall::task
