#include "task/term_context.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::task {

TermContext::TermContext(const proto::Entry& term, config::KeyPath path,
                         std::span<const Parameter> parameters, sim::World& world,
                         expression::Programs& programs, const SignalTable& table)
    : term_(term),
      path_(std::move(path)),
      parameters_(parameters),
      world_(world),
      programs_(programs),
      table_(table) {}

const Parameter& TermContext::Declared(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  CHECK(found != parameters_.end()) << path_.ToString() << " does not declare " << name;
  return *found;
}

const proto::Value& TermContext::ValueOf(std::string_view name) const {
  return *FindValue(term_.value(), Declared(name).name);
}

double TermContext::Number(std::string_view name) const { return ValueOf(name).number(); }

int TermContext::Count(std::string_view name) {
  const auto count = static_cast<int>(Number(name));
  if (count != Number(name))
    Reject(name, "must be a whole number, not " + NumberText(Number(name)));
  return count;
}

Range TermContext::Interval(std::string_view name) const {
  return ReadRange(ValueOf(name), path_ / name, {}).value();
}

Staged TermContext::StagedValue(std::string_view name) const {
  return table_.StagedAt(path_ / name, Interval(name));
}

std::vector<std::pair<double, double>> TermContext::Pairs(std::string_view name) const {
  std::vector<std::pair<double, double>> pairs;
  for (const proto::Value& pair : ValueOf(name).list().items())
    pairs.emplace_back(pair.list().items(0).number(), pair.list().items(1).number());
  return pairs;
}

std::array<double, 3> TermContext::Vector(std::string_view name) const {
  const auto& items = ValueOf(name).list().items();
  return {items[0].number(), items[1].number(), items[2].number()};
}

std::vector<double> TermContext::Numbers(std::string_view name) const {
  std::vector<double> numbers;
  for (const proto::Value& item : ValueOf(name).list().items()) numbers.push_back(item.number());
  return numbers;
}

bool TermContext::IsEmptyList(std::string_view name) const {
  return ValueOf(name).has_list() && ValueOf(name).list().items().empty();
}

std::vector<int> TermContext::Select(std::string_view name, const sim::NameSet& among) {
  absl::StatusOr<std::vector<int>> selected = among.Select(ValueOf(name), path_ / name);
  status_.Update(selected.status());
  if (selected.ok() && selected->empty())
    status_.Update((path_ / name).Error("must not be empty; give at least one name or pattern"));
  if (selected.ok()) NoteSelection(name, among, *selected);
  return std::move(selected).value_or(std::vector<int>());
}

void TermContext::NoteSelection(std::string_view name, const sim::NameSet& among,
                                std::span<const int> chosen) {
  std::vector<std::string>& names = selections_[std::string(name)];
  names.clear();
  for (const int index : chosen) names.push_back(among.names()[index]);
}

std::vector<int> TermContext::Select(std::string_view name, mjtObj type) {
  return Select(name, sim::NameSet::Of(model(), type));
}

std::vector<double> TermContext::Assign(std::string_view name, const sim::NameSet& among,
                                        double otherwise) {
  const std::vector<double> defaults(among.names().size(), otherwise);
  absl::StatusOr<std::vector<double>> numbers =
      among.Assign(ValueOf(name), path_ / name, Declared(name).limits, defaults);
  status_.Update(numbers.status());
  return std::move(numbers).value_or(defaults);
}

int TermContext::RequireCommand(std::string_view type) {
  const auto found = std::ranges::find(table_.commands, type, &SignalTable::CommandSlice::type);
  if (found != table_.commands.end()) return found->start;
  Require(false, absl::StrCat("needs a term of the type '", type, "' under `commands`"));
  return 0;
}

sim::NameSet TermContext::RequireFeet() {
  Require(!robot().feet.empty(), "needs feet; list them under `robot.feet`");
  return robot().FootNames();
}

void TermContext::Require(bool condition, std::string_view otherwise) {
  if (!condition) status_.Update(path_.Error(otherwise));
}

void TermContext::Reject(std::string_view name, std::string_view message) {
  status_.Update((path_ / name).Error(message));
}

std::string TermContext::Text(std::string_view name) const {
  return ValueOf(name).has_number() ? NumberText(Number(name)) : ValueOf(name).text();
}

absl::StatusOr<sim::Frame> TermContext::FindFrame(const std::string& frame) const {
  if (const std::optional<sim::Frame>& tool = robot().tool; frame == "tool" && tool) return *tool;
  return sim::FindFrame(model(), frame);
}

sim::Frame TermContext::Frame(std::string_view name) {
  const absl::StatusOr<sim::Frame> frame = FindFrame(Text(name));
  if (!frame.ok()) Reject(name, frame.status().message());
  return frame.value_or(sim::Frame{mjOBJ_XBODY, 0});
}

}  // namespace landfall::task
