#include "transfer/logs/layout.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "common/config/to_yaml.h"
#include "common/csv/cell.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {
namespace {

using Mode = policy::JointSpec::Mode;
using Value = LogLayout::Value;

std::string_view Short(std::string_view joint) { return absl::StripSuffix(joint, "_joint"); }

ColumnName FromPattern(std::string_view pattern, const Value& value) {
  return {csv::AsRead(absl::StrReplaceAll(pattern, {{"{joint}", value.label},
                                                    {"{short}", Short(value.label)},
                                                    {"{index}", absl::StrCat(value.index)},
                                                    {"{number}", absl::StrCat(value.index + 1)}})),
          absl::StrReplaceAll(pattern, {{"{joint}", kJointMark},
                                        {"{short}", kJointMark},
                                        {"{index}", kJointMark},
                                        {"{number}", kJointMark}})};
}

// A literal column name may still contain the joint's name as a separate word, which is then
// marked.
ColumnName FromText(std::string_view text, const Value& value) {
  ColumnName name{csv::AsRead(text), csv::AsRead(text)};
  for (const std::string_view joint : {std::string_view(value.label), Short(value.label)}) {
    const size_t at = name.form.find(joint);
    if (joint.empty() || at == std::string::npos) continue;
    if ((at == 0 || !absl::ascii_isalpha(name.form[at - 1])) &&
        !absl::ascii_isalpha(name.form[at + joint.size()]))
      name.form.replace(at, joint.size(), kJointMark);
  }
  return name;
}

std::string SiUnitOf(std::string_view signal, Mode mode, bool turns) {
  std::string position = turns ? "rad" : "m";
  std::string effort = turns ? "N m" : "N";
  const bool is_command = signal == kTarget || signal == kWanted;
  if (mode == Mode::kControl) return "";
  if (signal == kPosition || (is_command && mode == Mode::kPosition)) return position;
  if (signal == kVelocity || (is_command && mode == Mode::kVelocity)) return position + "/s";
  if (signal == kTorque || is_command) return effort;
  if (signal == "kp") return absl::StrCat(effort, "/", position);
  return signal == "kd" ? absl::StrCat(effort, " s/", position) : "";
}

// A value whose only column name so far is the one that the runtime's logs use.
Value ValueOf(std::string_view signal, std::string label, size_t index, std::string si_unit) {
  ColumnName name{csv::AsRead(absl::StrCat(signal, ".", label)), std::string(kJointMark)};
  return {std::move(label), index, {std::move(name)}, std::move(si_unit)};
}

std::vector<Value> OfOutputs(std::string_view signal, const task::Task& task, size_t count) {
  const sim::Robot& robot = task.world.robot;
  const std::vector<policy::JointSpec> outputs = robot.Outputs();
  std::vector<Value> values;
  for (size_t i = 0; i < count; ++i) {
    const bool turns =
        i < robot.joints.size() && task.world.model->jnt_type[robot.joint_ids[i]] == mjJNT_HINGE;
    values.push_back(ValueOf(signal, outputs[i].name, i, SiUnitOf(signal, outputs[i].mode, turns)));
    if (!outputs[i].is_held) continue;
    // A log need not have the columns of a held joint.
    if (signal == kTarget) values.back().resting = outputs[i].neutral_target();
    if (signal == kPosition) values.back().resting = outputs[i].default_position;
  }
  return values;
}

std::vector<Value> Numbered(std::string_view signal, int count, const std::string& si_unit) {
  std::vector<Value> values(count);
  for (int i = 0; i < count; ++i) values[i] = ValueOf(signal, absl::StrCat(i), i, si_unit);
  return values;
}

absl::Status AddStatedNames(const proto::Value& stated, LogLayout::Signal& signal) {
  const config::KeyPath key{"rig", "columns", signal.key};
  std::vector<std::string> labels;
  for (Value& value : signal.values) {
    labels.push_back(value.label);
    if (!stated.has_text()) continue;
    const bool is_pattern = absl::StrContains(FromPattern(stated.text(), value).form, kJointMark);
    if (!is_pattern && signal.values.size() > 1)
      return key.Error(Quoted(stated.text()) + " needs {joint}, {short}, {index} or {number}");
    value.names.insert(value.names.begin(),
                       (is_pattern ? FromPattern : FromText)(stated.text(), value));
  }
  if (!stated.has_text() && !stated.has_mapping())
    return key.Error("must be a name such as 'q_{joint}', or a mapping by joint, not " +
                     Quoted(config::ToYaml(stated)));
  for (const proto::Entry& entry : stated.mapping().entries()) {
    const auto value = std::ranges::find(signal.values, entry.name(), &Value::label);
    if (value == signal.values.end())
      return (key / entry.name()).Error("is not a driven joint; " + Suggest(entry.name(), labels));
    if (entry.value().has_text()) {
      value->names.insert(value->names.begin(), FromText(entry.value().text(), *value));
    } else if (entry.value().has_number() && signal.name == kTarget) {
      value->constant = entry.value().number();
    } else {
      return (key / entry.name()).Error("must be a column's name; only a target can be a number");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckNumbersByColumn(const std::string& name, const proto::Value& stated) {
  const config::KeyPath key{"rig", "columns", name};
  if (stated.kind_case() != proto::Value::KIND_NOT_SET && !stated.has_mapping())
    return key.Error("must be a mapping by column, such as {'q*': 0.001}, not " +
                     Quoted(config::ToYaml(stated)));
  for (const proto::Entry& entry : stated.mapping().entries()) {
    const double number = entry.value().number();
    if (!entry.value().has_number() || !(std::abs(number) < 1e15) ||
        (name == "scale" && number == 0))
      return (key / entry.name())
          .Error(absl::StrCat("must be a number between -1e15 and 1e15",
                              name == "scale" ? " other than 0" : "", ", not ",
                              Quoted(config::ToYaml(entry.value()))));
  }
  return absl::OkStatus();
}

}  // namespace

bool LogLayout::Value::IsPickedBy(std::string_view pattern, std::string_view column) const {
  // Brackets are common in column names, so they match literally.
  const std::string glob =
      absl::StrReplaceAll(FromPattern(pattern, *this).text, {{"[", "\\["}, {"\\", "\\\\"}});
  return absl::EqualsIgnoreCase(pattern, column) ||
         fnmatch(glob.c_str(), std::string(column).c_str(), FNM_CASEFOLD) == 0;
}

absl::StatusOr<LogLayout> LogLayout::Of(const proto::Columns& columns, const task::Task& task,
                                        const TrackedObjects& objects) {
  ABSL_RETURN_IF_ERROR(CheckNumbersByColumn("scale", columns.scale()));
  ABSL_RETURN_IF_ERROR(CheckNumbersByColumn("offset", columns.offset()));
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
  layout.signals.push_back({kCorrected, "", {{"0", 0, {{kCorrected, kCorrected}}}}});
  for (const proto::TrackedObject& object : objects) {
    if (std::ranges::count(layout.signals, object.pose(), &Signal::name) == 0)
      layout.signals.push_back({object.pose(), "", Numbered(object.pose(), 7, "")});
  }
  if (task.world.robot.floats()) {
    layout.signals.push_back({kOrientation, "", Numbered(kOrientation, 4, "")});
    layout.signals.push_back({kSpin, "", Numbered(kSpin, 3, "rad/s")});
  }
  for (const policy::InputSpec& input : task.actor.spec.inputs) {
    if (std::ranges::count(layout.signals, input.name, &Signal::name) > 0) continue;
    layout.signals.push_back({input.name, "",
                              input.order != policy::InputSpec::Order::kOwn
                                  ? OfOutputs(input.name, task, input.size)
                                  : Numbered(input.name, input.size, input.unit)});
  }
  return layout;
}

absl::Status LogLayout::CheckScalesApply(std::span<const std::string> headings) const {
  const auto applies = [&](const std::string& pattern) {
    const auto picks = [&](const Value& value) {
      const auto is_picked = [&](std::string_view one) { return value.IsPickedBy(pattern, one); };
      return std::ranges::any_of(value.names, is_picked, &ColumnName::text) ||
             std::ranges::any_of(headings, is_picked);
    };
    return std::ranges::any_of(
        signals, [&](const Signal& signal) { return std::ranges::any_of(signal.values, picks); });
  };
  for (const auto& [key, numbers] :
       {std::pair("scale", &stated.scale()), std::pair("offset", &stated.offset())}) {
    for (const proto::Entry& entry : numbers->mapping().entries()) {
      if (!applies(entry.name()))
        return config::KeyPath{"rig", "columns", key, entry.name()}.Error(
            "matches no column of the logs; " + Suggest(entry.name(), headings));
    }
  }
  return absl::OkStatus();
}

}  // namespace landfall::transfer
