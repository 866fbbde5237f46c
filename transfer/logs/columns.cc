#include "transfer/logs/columns.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "common/config/to_yaml.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {
namespace {

using Values = std::vector<LogLayout::Value>;

const std::map<std::string, double>& TimeUnits() {
  static const auto& units = *new std::map<std::string, double>{
      {"s", 1}, {"sec", 1}, {"seconds", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
  return units;
}

Values OfOutputs(const std::string& signal, const task::Task& task, size_t count) {
  const sim::Robot& robot = task.world.robot;
  const std::vector<policy::JointSpec> outputs = robot.Outputs();
  Values values;
  for (size_t i = 0; i < count; ++i) {
    const bool turns =
        i < robot.joints.size() && task.world.model->jnt_type[robot.joint_ids[i]] == mjJNT_HINGE;
    const bool is_motion = signal == kTarget ? outputs[i].mode != policy::JointSpec::Mode::kTorque
                                             : signal == kPosition || signal == kVelocity;
    values.push_back({outputs[i].name, {signal + "." + outputs[i].name}, {}, turns && is_motion});
  }
  return values;
}

Values Numbered(const std::string& signal, int count) {
  Values values(count);
  for (int i = 0; i < count; ++i)
    values[i] = {absl::StrCat(i), {absl::StrCat(signal, ".", i)}, {}, signal == kSpin};
  return values;
}

absl::Status AddStatedNames(const proto::Value& stated, LogLayout::Signal& signal) {
  const config::KeyPath key{"rig", "columns", signal.key};
  std::vector<std::string> labels;
  for (LogLayout::Value& value : signal.values) {
    const size_t index = labels.size();
    labels.push_back(value.label);
    if (!stated.has_text()) continue;
    value.names.insert(
        value.names.begin(),
        absl::StrReplaceAll(stated.text(), {{"{joint}", value.label},
                                            {"{short}", absl::StripSuffix(value.label, "_joint")},
                                            {"{index}", absl::StrCat(index)},
                                            {"{number}", absl::StrCat(index + 1)}}));
  }
  if (labels.size() > 1 && stated.has_text() && signal.values[0].names[0] == stated.text())
    return key.Error(Quoted(stated.text()) + " needs {joint}, {short}, {index} or {number}");
  if (!stated.has_text() && !stated.has_mapping())
    return key.Error("must be a name such as 'q_{joint}', or a mapping by joint, not " +
                     Quoted(config::ToYaml(stated)));
  for (const proto::Entry& entry : stated.mapping().entries()) {
    const auto value = std::ranges::find(signal.values, entry.name(), &LogLayout::Value::label);
    if (value == signal.values.end())
      return (key / entry.name()).Error("is no driven joint; " + Suggest(entry.name(), labels));
    if (entry.value().has_text()) {
      value->names.insert(value->names.begin(), entry.value().text());
    } else if (entry.value().has_number() && signal.name == kTarget) {
      value->constant = entry.value().number();
    } else {
      return (key / entry.name()).Error("must be a column's name; only a target can be a number");
    }
  }
  return absl::OkStatus();
}

// "Time [ms]" and "time_ms" are both "time" in "ms".
struct Heading {
  explicit Heading(std::string_view text) : whole(absl::AsciiStrToLower(text)), name(whole) {
    const bool has_brackets = whole.ends_with(']') || whole.ends_with(')');
    const size_t cut = whole.find_last_of(has_brackets ? "[(" : "_ ");
    if (cut == std::string::npos) return;
    const std::string last = whole.substr(cut + 1, whole.size() - cut - (has_brackets ? 2 : 1));
    if (!has_brackets && !TimeUnits().contains(last) && last != "deg" && last != "rad") return;
    name = absl::StripAsciiWhitespace(whole.substr(0, cut));
    unit = last;
  }

  [[nodiscard]] bool Is(std::string_view wanted) const {
    return csv::SameLetters(whole, wanted) || csv::SameLetters(name, wanted);
  }

  std::string whole;
  std::string name;
  std::string unit;
};

bool IsTime(const Heading& heading, const proto::Columns& stated) {
  if (heading.whole == "time_s" || (stated.has_time() && heading.Is(stated.time()))) return true;
  return !stated.has_time() &&
         (heading.Is("time") || heading.Is("timestamp") || heading.Is("stamp") || heading.Is("t"));
}

bool IsStated(const LogLayout::Signal& signal) {
  return !signal.values.empty() && signal.values[0].names.front() != signal.values[0].names.back();
}

class Header {
 public:
  Header(const proto::Columns& stated, const csv::Reader& reader)
      : stated_(stated),
        reader_(reader),
        headings_(reader.header().begin(), reader.header().end()) {}

  template <typename Predicate>
  [[nodiscard]] std::optional<size_t> FindOne(Predicate matches, const std::string& what) const {
    const auto first = std::ranges::find_if(headings_, matches);
    if (first == headings_.end()) return std::nullopt;
    if (const auto next = std::find_if(first + 1, headings_.end(), matches);
        next != headings_.end())
      reader_.Fail(absl::StrCat("the columns ", Quoted(first->whole), " and ", Quoted(next->whole),
                                " could both be ", what));
    return first - headings_.begin();
  }

  [[nodiscard]] std::optional<size_t> Find(const std::string& name) const {
    const bool is_exact =
        std::ranges::count(headings_, absl::AsciiStrToLower(name), &Heading::whole) > 0;
    return FindOne(
        [&](const Heading& one) {
          return is_exact ? csv::SameLetters(one.whole, name) : one.Is(name);
        },
        Quoted(name));
  }

  void BindTime(Binding& binding) const {
    const std::optional<size_t> named = stated_.has_time() ? Find(stated_.time()) : std::nullopt;
    binding.time = named ? *named
                         : FindOne([&](const Heading& one) { return IsTime(one, stated_); },
                                   "the time; name one in rig.columns.time")
                               .value_or(0);
    // The header's word is about this very file.
    for (const std::string& unit : {stated_.time_unit(), headings_[binding.time].unit}) {
      if (TimeUnits().contains(unit)) binding.time_unit = TimeUnits().at(unit);
    }
  }

  [[nodiscard]] Binding::Value Bind(const LogLayout::Value& value) const {
    for (const std::string& name : value.names) {
      const std::optional<size_t> column = Find(name);
      if (!column) continue;
      if (!value.is_angle) return {column, 1};
      // The runtime's columns are always in radians.
      const std::string& own = headings_[*column].unit;
      const std::string& unit =
          own.empty() && name != value.names.back() ? stated_.angle_unit() : own;
      if (unit.starts_with("deg") || unit.starts_with("°")) return {column, std::numbers::pi / 180};
      if (unit.empty() || unit.starts_with("rad")) return {column, 1};
      reader_.Fail(absl::StrCat(Quoted(headings_[*column].whole), " is in ", Quoted(unit),
                                "; angles must be in rad or deg, and their rates per second"));
    }
    return {std::nullopt, value.constant.value_or(std::numeric_limits<double>::quiet_NaN())};
  }

 private:
  const proto::Columns& stated_;
  const csv::Reader& reader_;
  std::vector<Heading> headings_;
};

}  // namespace

absl::StatusOr<LogLayout> LogLayout::Of(const proto::Columns& columns, const task::Task& task) {
  const size_t joints = task.world.robot.joints.size();
  const size_t outputs = task.world.robot.Outputs().size();
  LogLayout layout{columns};
  for (const auto& [name, key, stated] : {std::tuple(kTarget, "target", &columns.target()),
                                          std::tuple(kPosition, "position", &columns.position()),
                                          std::tuple(kVelocity, "velocity", &columns.velocity()),
                                          std::tuple(kTorque, "torque", &columns.torque())}) {
    layout.signals.push_back(
        {name, key, OfOutputs(name, task, layout.signals.empty() ? outputs : joints)});
    if (stated->kind_case() == proto::Value::KIND_NOT_SET) continue;
    ABSL_RETURN_IF_ERROR(AddStatedNames(*stated, layout.signals.back()));
  }
  for (const char* name : {kWanted, "kp", "kd"})
    layout.signals.push_back({name, "", OfOutputs(name, task, outputs)});
  if (task.world.robot.floats()) {
    layout.signals.push_back({kOrientation, "", Numbered(kOrientation, 4)});
    layout.signals.push_back({kSpin, "", Numbered(kSpin, 3)});
  }
  for (const policy::InputSpec& input : task.actor.spec.inputs) {
    if (std::ranges::count(layout.signals, input.name, &Signal::name) > 0) continue;
    layout.signals.push_back({input.name, "",
                              input.frame.starts_with("joints")
                                  ? OfOutputs(input.name, task, input.size)
                                  : Numbered(input.name, input.size)});
  }
  return layout;
}

Binding BindHeader(const LogLayout& layout, const std::string& path, csv::Reader& reader) {
  std::string first_with_time;
  const auto is_header = [&](csv::Reader::Cells cells) {
    const std::vector<Heading> headings(cells.begin(), cells.end());
    if (std::ranges::none_of(headings, [&](const auto& one) { return IsTime(one, layout.stated); }))
      return false;
    if (first_with_time.empty()) first_with_time = Quoted(cells[cells.size() / 2]);
    // A title may have the word "time" too.
    for (const LogLayout::Signal& signal : layout.signals) {
      for (const LogLayout::Value& value : signal.values) {
        const auto is_it = [](const Heading& one, const std::string& name) { return one.Is(name); };
        if (std::ranges::find_first_of(headings, value.names, is_it) != headings.end()) return true;
      }
    }
    return false;
  };
  if (!reader.FindHeader(is_header)) {
    throw csv::Error(
        first_with_time.empty()
            ? absl::StrCat(path, " has no header in its first 1,000 lines with a column ",
                           Quoted(layout.stated.has_time() ? layout.stated.time() : "time"),
                           "; name the time's column in rig.columns.time")
            : absl::StrCat(path, " has columns such as ", first_with_time, ", and none such as ",
                           Quoted(layout.signals[0].values[0].names[0]),
                           "; say how they are named under rig.columns"));
  }
  const Header header(layout.stated, reader);
  Binding binding{.step = header.Find("step"),
                  .state = header.Find("state"),
                  .episode = header.Find("episode"),
                  .outcome = header.Find("outcome")};
  header.BindTime(binding);
  for (const LogLayout::Signal& signal : layout.signals) {
    Binding::Signal bound{signal.name};
    for (const LogLayout::Value& value : signal.values) bound.values.push_back(header.Bind(value));
    const bool is_constant =
        !signal.values.empty() && std::ranges::all_of(signal.values, [](const auto& one) {
          return one.constant.has_value();
        });
    if (is_constant ||
        std::ranges::any_of(bound.values, [](const auto& one) { return one.column.has_value(); })) {
      binding.signals.push_back(std::move(bound));
    } else if (signal.name != kTarget && signal.name != kPosition && IsStated(signal) &&
               !binding.signals.empty() && binding.signals.back().name != kTarget &&
               !header.Find("time_s")) {
      binding.warnings.push_back(absl::StrCat(path, " has no column ",
                                              Quoted(signal.values[0].names[0]),
                                              ", so rig.columns.", signal.key, " is not used"));
    }
  }
  return binding;
}

}  // namespace landfall::transfer
