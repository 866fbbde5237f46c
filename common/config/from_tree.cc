#include "common/config/from_tree.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "common/config/scalar.h"
#include "common/config/yaml_reader.h"
#include "proto/options.pb.h"

namespace landfall::config {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Kind = Tree::Kind;

constexpr size_t kLongestText = 4096;

Tree ParseLiteral(std::string_view yaml) {
  absl::StatusOr<Tree> tree = ParseYaml(yaml, nullptr);
  CHECK_OK(tree.status());
  return *std::move(tree);
}

// A key without a value stands for an empty mapping, as in "alive:".
void FillValue(const Tree& tree, proto::Value& value) {
  if (tree.kind == Kind::kList) {
    proto::Value::List& list = *value.mutable_list();
    for (const Tree& child : tree.children) FillValue(child, *list.add_items());
  } else if (tree.kind != Kind::kScalar) {
    proto::Value::Mapping& mapping = *value.mutable_mapping();
    for (const Tree& child : tree.children) {
      proto::Entry& entry = *mapping.add_entries();
      entry.set_name(child.key);
      FillValue(child, *entry.mutable_value());
    }
  } else if (const auto number = ParseNumber(tree.text); number && !tree.quoted) {
    value.set_number(*number);
  } else if (const auto flag = ParseFlag(tree.text); flag && !tree.quoted) {
    value.set_flag(*flag);
  } else {
    value.set_text(tree.text);
  }
}

absl::StatusOr<double> ReadNumber(const Tree& tree, const KeyPath& path, const proto::KeyRule& rule,
                                  bool whole) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double min = rule.has_min() ? rule.min() : -kInfinity;
  const double max = rule.has_max() ? rule.max() : kInfinity;
  const std::optional<double> number =
      tree.kind == Kind::kScalar && !tree.quoted ? ParseNumber(tree.text) : std::nullopt;
  if (!number || *number < min || *number > max || (whole && *number != std::floor(*number))) {
    return path.Error(
        absl::StrCat("must be ", DescribeNumber(min, max, whole), ", not ", tree.Describe()));
  }
  return *number;
}

absl::StatusOr<std::string> ReadText(const Tree& tree, const KeyPath& path,
                                     const proto::KeyRule& rule) {
  if (tree.kind != Kind::kScalar || std::ranges::any_of(tree.text, absl::ascii_iscntrl))
    return path.Error("must be one line of text, not " + tree.Describe());
  if (tree.text.empty() || tree.text.size() > kLongestText) {
    return path.Error(
        absl::StrCat("must have 1 to ", kLongestText, " bytes of text, not ", tree.text.size()));
  }
  if (rule.path()) return (tree.location.source->folder / tree.text).string();
  if (rule.one_of().empty()) return tree.text;
  const std::vector<std::string> words(rule.one_of().begin(), rule.one_of().end());
  std::string word = absl::AsciiStrToLower(tree.text);
  if (std::ranges::find(words, word) != words.end()) return word;
  return path.Error(absl::StrCat("cannot be ", Quoted(tree.text), "; ", Suggest(word, words)));
}

absl::Status FillMessage(const Tree& tree, const KeyPath& path, Message& message);

// Sets `field`, or adds an item to it if it is repeated.
absl::Status Store(const Tree& tree, const KeyPath& path, const FieldDescriptor* field,
                   Message& message) {
  const auto& access = *message.GetReflection();
  const proto::KeyRule& rule = field->options().GetExtension(proto::key);
  const bool add = field->is_repeated();
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    return FillMessage(
        tree, path,
        add ? *access.AddMessage(&message, field) : *access.MutableMessage(&message, field));
  }
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadText(tree, path, rule));
    add ? access.AddString(&message, field, text) : access.SetString(&message, field, text);
    return absl::OkStatus();
  }
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    const std::optional<bool> flag =
        tree.kind == Kind::kScalar ? ParseFlag(tree.text) : std::nullopt;
    if (!flag) return path.Error("must be true or false, not " + tree.Describe());
    access.SetBool(&message, field, *flag);
    return absl::OkStatus();
  }
  const bool whole = field->cpp_type() != FieldDescriptor::CPPTYPE_DOUBLE;
  ABSL_ASSIGN_OR_RETURN(const double number, ReadNumber(tree, path, rule, whole));
  if (!whole) {
    add ? access.AddDouble(&message, field, number) : access.SetDouble(&message, field, number);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
    const auto value = static_cast<int32_t>(number);
    add ? access.AddInt32(&message, field, value) : access.SetInt32(&message, field, value);
  } else {
    const auto value = static_cast<int64_t>(number);
    add ? access.AddInt64(&message, field, value) : access.SetInt64(&message, field, value);
  }
  return absl::OkStatus();
}

absl::Status AddEntry(const Tree& tree, const KeyPath& path, const FieldDescriptor* field,
                      Message& message) {
  if (!IsName(tree.key)) {
    return path.Error(
        absl::StrCat("a name is a letter followed by letters, digits and '_', at most ",
                     kLongestName, " characters in all"));
  }
  if (tree.kind == Kind::kNull && !tree.text.empty()) {
    return path.Error("null removes an inherited entry, but there is none of this name");
  }
  auto& entry = google::protobuf::DownCastMessage<proto::Entry>(
      *message.GetReflection()->AddMessage(&message, field));
  entry.set_name(tree.key);
  FillValue(tree, *entry.mutable_value());
  return absl::OkStatus();
}

absl::Status FillField(const Tree& tree, const KeyPath& path, const FieldDescriptor* field,
                       Message& message) {
  if (!field->is_repeated()) return Store(tree, path, field, message);
  const proto::KeyRule& rule = field->options().GetExtension(proto::key);
  if (rule.path() && tree.kind != Kind::kList) return Store(tree, path, field, message);
  if (rule.keyed() ? tree.kind == Kind::kList || tree.kind == Kind::kScalar
                   : tree.kind != Kind::kList) {
    return path.Error(absl::StrCat("must be a ", rule.keyed() ? "mapping of names" : "list",
                                   ", not ", tree.Describe()));
  }
  const int count = static_cast<int>(tree.children.size());
  if (count > rule.max_items()) {
    return path.Error(absl::StrCat("has ", count, " items; the limit is ", rule.max_items()));
  }
  if (count == 0 && rule.required()) return path.Error("must not be empty");
  for (int i = 0; i < count; ++i) {
    const Tree& child = tree.children[i];
    ABSL_RETURN_IF_ERROR(rule.keyed() ? AddEntry(child, path / child.key, field, message)
                                      : Store(child, path / i, field, message));
  }
  return absl::OkStatus();
}

absl::Status FillDefault(const KeyPath& path, const FieldDescriptor* field, Message& message) {
  const auto& access = *message.GetReflection();
  const proto::KeyRule& rule = field->options().GetExtension(proto::key);
  if (rule.required()) return path.Error(absl::StrCat("is missing. ", rule.doc()));
  const std::string literal = DefaultLiteral(*field);
  if (!literal.empty()) return FillField(ParseLiteral(literal), path, field, message);
  // A Value without a default stays unset, as a scalar does.
  if (field->is_repeated() || field->message_type() == nullptr ||
      field->message_type() == proto::Value::descriptor())
    return absl::OkStatus();
  return FillMessage(Tree(), path, *access.MutableMessage(&message, field));
}

absl::Status FillMessage(const Tree& tree, const KeyPath& path, Message& message) {
  if (auto* value = google::protobuf::DynamicCastMessage<proto::Value>(&message)) {
    FillValue(tree, *value);
    return absl::OkStatus();
  }
  if (tree.kind != Kind::kMapping && tree.kind != Kind::kNull) {
    return path.Error(absl::StrCat("must be a mapping of keys, not ", tree.Describe()));
  }
  const auto& type = *message.GetDescriptor();
  std::vector<std::string> keys(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) keys[i] = type.field(i)->name();
  for (const Tree& child : tree.children) {
    if (type.FindFieldByName(child.key) == nullptr) {
      return (path / child.key).Error(absl::StrCat("unknown key; ", Suggest(child.key, keys)));
    }
  }
  for (int i = 0; i < type.field_count(); ++i) {
    const Tree* child = tree.Find(keys[i]);
    ABSL_RETURN_IF_ERROR(child != nullptr
                             ? FillField(*child, path / keys[i], type.field(i), message)
                             : FillDefault(path / keys[i], type.field(i), message));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<proto::Experiment> ExperimentFromTree(const Tree& root) {
  proto::Experiment experiment;
  ABSL_RETURN_IF_ERROR(FillMessage(root, KeyPath(), experiment));
  return experiment;
}

std::string DefaultLiteral(const FieldDescriptor& field) {
  if (!field.has_default_value()) return field.options().GetExtension(proto::key).fallback();
  google::protobuf::FieldDescriptorProto definition;
  field.CopyTo(&definition);
  return definition.default_value();
}

proto::Value ValueFromLiteral(std::string_view yaml) {
  proto::Value value;
  FillValue(ParseLiteral(yaml), value);
  return value;
}

}  // namespace landfall::config
