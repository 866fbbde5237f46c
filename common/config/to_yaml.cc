#include "common/config/to_yaml.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "proto/options.pb.h"

namespace landfall::config {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

proto::Value AsValue(const Message& message);

// Item `index` of a repeated field, or the value of a singular field if `index` is -1.
proto::Value FieldValue(const Message& message, const FieldDescriptor* field, int index) {
  const auto& access = *message.GetReflection();
  const bool single = index < 0;
  proto::Value value;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return AsValue(single ? access.GetMessage(message, field)
                            : access.GetRepeatedMessage(message, field, index));
    case FieldDescriptor::CPPTYPE_STRING:
      value.set_text(single ? access.GetString(message, field)
                            : access.GetRepeatedString(message, field, index));
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      value.set_flag(access.GetBool(message, field));
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      value.set_number(single ? access.GetInt32(message, field)
                              : access.GetRepeatedInt32(message, field, index));
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      value.set_number(static_cast<double>(single
                                               ? access.GetInt64(message, field)
                                               : access.GetRepeatedInt64(message, field, index)));
      break;
    default:
      value.set_number(single ? access.GetDouble(message, field)
                              : access.GetRepeatedDouble(message, field, index));
  }
  return value;
}

proto::Value RepeatedValue(const Message& message, const FieldDescriptor* field) {
  const auto& access = *message.GetReflection();
  proto::Value value;
  if (field->options().GetExtension(proto::key).keyed()) {
    proto::Value::Mapping& mapping = *value.mutable_mapping();
    for (const auto& entry : access.GetRepeatedFieldRef<proto::Entry>(message, field)) {
      *mapping.add_entries() = entry;
    }
    return value;
  }
  proto::Value::List& list = *value.mutable_list();
  for (int i = 0; i < access.FieldSize(message, field); ++i) {
    *list.add_items() = FieldValue(message, field, i);
  }
  return value;
}

proto::Value AsValue(const Message& message) {
  if (const auto* value = google::protobuf::DynamicCastMessage<proto::Value>(&message)) {
    return *value;
  }
  proto::Value value;
  proto::Value::Mapping& mapping = *value.mutable_mapping();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const auto& access = *message.GetReflection();
    // An empty list is written only where leaving it out would bring a default back.
    const bool is_stated = field->is_repeated()
                               ? access.FieldSize(message, field) > 0 ||
                                     field->options().GetExtension(proto::key).has_fallback()
                               : access.HasField(message, field);
    if (!is_stated) continue;
    proto::Entry& entry = *mapping.add_entries();
    entry.set_name(field->name());
    *entry.mutable_value() =
        field->is_repeated() ? RepeatedValue(message, field) : FieldValue(message, field, -1);
  }
  return value;
}

void EmitText(const std::string& text, YAML::Emitter& out) {
  // Text that looks like a number or a boolean needs quotes. Patterns are quoted too, since YAML
  // parsers disagree about a leading '?' in braces.
  if (ParseNumber(text) || ParseFlag(text) || text.find_first_of("*?<") != std::string::npos) {
    out << YAML::DoubleQuoted;
  }
  out << text;
}

void Emit(const proto::Value& value, bool one_line, YAML::Emitter& out) {
  if (value.has_mapping()) {
    if (one_line || value.mapping().entries().empty()) out << YAML::Flow;
    out << YAML::BeginMap;
    for (const proto::Entry& entry : value.mapping().entries()) {
      EmitText(entry.name(), out);
      Emit(entry.value(), one_line, out);
    }
    out << YAML::EndMap;
  } else if (value.has_list()) {
    const auto& items = value.list().items();
    if (one_line || std::ranges::none_of(items, &proto::Value::has_mapping)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const proto::Value& item : items) Emit(item, one_line, out);
    out << YAML::EndSeq;
  } else if (value.has_number()) {
    out << NumberText(value.number());
  } else if (value.has_flag()) {
    out << value.flag();
  } else {
    EmitText(value.text(), out);
  }
}

const proto::Value* Find(const proto::Value& mapping, const std::string& name) {
  const auto& entries = mapping.mapping().entries();
  const auto found = std::ranges::find(entries, name, &proto::Entry::name);
  return found == entries.end() ? nullptr : &found->value();
}

void Compare(const std::string& key, const proto::Value* before, const proto::Value* after,
             std::vector<Difference>& differences) {
  Difference whole{key, before != nullptr ? ToYaml(*before) : "absent",
                   after != nullptr ? ToYaml(*after) : "absent"};
  if (whole.before == whole.after) return;
  const size_t known = differences.size();
  if (before != nullptr && after != nullptr && before->has_mapping() && after->has_mapping()) {
    const std::string prefix = key.empty() ? "" : key + ".";
    for (const proto::Entry& entry : before->mapping().entries()) {
      Compare(prefix + entry.name(), &entry.value(), Find(*after, entry.name()), differences);
    }
    for (const proto::Entry& entry : after->mapping().entries()) {
      if (Find(*before, entry.name()) != nullptr) continue;
      Compare(prefix + entry.name(), nullptr, &entry.value(), differences);
    }
  }
  if (differences.size() == known) differences.push_back(std::move(whole));
}

}  // namespace

std::string ToYaml(const proto::Experiment& experiment) {
  YAML::Emitter out;
  Emit(AsValue(experiment), /*one_line=*/false, out);
  return absl::StrCat(out.c_str(), "\n");
}

std::string ToYaml(const proto::Value& value) {
  YAML::Emitter out;
  Emit(value, /*one_line=*/true, out);
  return out.c_str();
}

std::vector<Difference> Differences(const proto::Experiment& before,
                                    const proto::Experiment& after) {
  const proto::Value old_value = AsValue(before);
  const proto::Value new_value = AsValue(after);
  std::vector<Difference> differences;
  Compare("", &old_value, &new_value, differences);
  return differences;
}

}  // namespace landfall::config
