#include "task/parameters.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/config/from_tree.h"
#include "common/config/to_yaml.h"

namespace landfall::task {

namespace {

absl::Status CheckPairs(const proto::Value& value, const config::KeyPath& path,
                        sim::Limits limits) {
  if (!value.has_list())
    return path.Error("must be a list such as [[2, 90], [10, 5]], not " +
                      Quoted(config::ToYaml(value)));
  for (int i = 0; i < value.list().items_size(); ++i) {
    const proto::Value& pair = value.list().items(i);
    if (pair.list().items_size() != 2)
      return (path / i).Error("must be a list of two numbers, not " + Quoted(config::ToYaml(pair)));
    for (int k = 0; k < 2; ++k) {
      ABSL_RETURN_IF_ERROR(sim::ReadNumber(pair.list().items(k), path / i / k, limits).status());
    }
  }
  return absl::OkStatus();
}

absl::Status CheckValue(const Parameter& parameter, const proto::Value& value,
                        const config::KeyPath& path) {
  using enum Parameter::Kind;
  if (parameter.kind == kNumber) return sim::ReadNumber(value, path, parameter.limits).status();
  if (parameter.kind == kRange) return ReadRange(value, path, parameter.limits).status();
  if (parameter.kind == kPairs) return CheckPairs(value, path, parameter.limits);
  const auto must_be = [&](const std::string& allowed) {
    return path.Error(absl::StrCat("must be ", allowed, ", not ", Quoted(config::ToYaml(value))));
  };
  if (parameter.kind == kVector) {
    if (value.list().items_size() != 3) return must_be("[x, y, z]");
    for (int i = 0; i < 3; ++i) {
      ABSL_RETURN_IF_ERROR(
          sim::ReadNumber(value.list().items(i), path / i, parameter.limits).status());
    }
  }
  if (parameter.kind == kChoiceOrNumbers) {
    for (int i = 0; i < value.list().items_size(); ++i) {
      ABSL_RETURN_IF_ERROR(
          sim::ReadNumber(value.list().items(i), path / i, parameter.limits).status());
    }
    if (value.list().items().empty() && std::ranges::count(parameter.choices, value.text()) == 0)
      return must_be(absl::StrJoin(parameter.choices, ", ") + " or a list of numbers");
  }
  if (parameter.kind == kText && !value.has_text() && !value.has_number())
    return must_be("text, in quotes if it has a comma, a colon or a bracket");
  if (parameter.kind == kFlag && !value.has_flag()) return must_be("true or false");
  if (parameter.kind == kChoice && std::ranges::count(parameter.choices, value.text()) == 0)
    return must_be(absl::StrJoin(parameter.choices, " or "));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Range> ReadRange(const proto::Value& value, const config::KeyPath& path,
                                sim::Limits limits) {
  if (value.has_number()) {
    ABSL_ASSIGN_OR_RETURN(const double both, sim::ReadNumber(value, path, limits));
    return Range{both, both};
  }
  if (value.list().items_size() != 2) {
    return path.Error("must be [low, high] or one number, not " + Quoted(config::ToYaml(value)));
  }
  ABSL_ASSIGN_OR_RETURN(const double low, sim::ReadNumber(value.list().items(0), path / 0, limits));
  ABSL_ASSIGN_OR_RETURN(const double high,
                        sim::ReadNumber(value.list().items(1), path / 1, limits));
  if (low > high)
    return path.Error("must have its low end first, as in [low, high], not " +
                      config::ToYaml(value));
  return Range{low, high};
}

const proto::Value* FindValue(const proto::Value& mapping, std::string_view name) {
  const auto& entries = mapping.mapping().entries();
  const auto found = std::ranges::find(entries, name, &proto::Entry::name);
  return found == entries.end() ? nullptr : &found->value();
}

std::string TypeOf(const proto::Entry& term) {
  const proto::Value* stated = FindValue(term.value(), "type");
  return stated != nullptr ? config::ToYaml(*stated) : term.name();
}

absl::StatusOr<size_t> FindTermType(const proto::Entry& term, const config::KeyPath& path,
                                    std::span<const std::string> types) {
  const std::string type = TypeOf(term);
  const auto found = std::ranges::find(types, type);
  if (found != types.end()) return found - types.begin();
  return (FindValue(term.value(), "type") != nullptr ? path / "type" : path)
      .Error(
          absl::StrCat("there is no term of the type ", Quoted(type), "; ", Suggest(type, types)));
}

absl::Status CompleteTerm(const std::string& type, std::span<const Parameter> parameters,
                          const config::KeyPath& path, proto::Entry& term) {
  std::vector<std::string> keys;
  for (const Parameter& parameter : parameters) keys.push_back(parameter.name);
  if (!term.value().has_mapping()) {
    return path.Error(absl::StrCat("must be a mapping of parameters, as in {",
                                   keys.empty() ? "" : keys.front() + ": ...", "}, not ",
                                   Quoted(config::ToYaml(term.value()))));
  }
  keys.emplace_back("type");
  for (const proto::Entry& given : term.value().mapping().entries()) {
    if (std::ranges::find(keys, given.name()) != keys.end()) continue;
    return (path / given.name())
        .Error(parameters.empty() ? type + " takes no parameters"
                                  : "unknown parameter; " + Suggest(given.name(), keys));
  }

  proto::Value::Mapping complete;
  const auto add = [&complete](const std::string& name) -> proto::Value& {
    proto::Entry& entry = *complete.add_entries();
    entry.set_name(name);
    return *entry.mutable_value();
  };
  add("type").set_text(type);
  for (const Parameter& parameter : parameters) {
    const config::KeyPath key = path / parameter.name;
    const proto::Value* given = FindValue(term.value(), parameter.name);
    if (given == nullptr && parameter.is_optional) continue;
    if (given == nullptr && parameter.fallback.empty())
      return key.Error("is missing. " + parameter.doc);
    proto::Value& value = add(parameter.name);
    value = given != nullptr ? *given : config::ValueFromLiteral(parameter.fallback);
    ABSL_RETURN_IF_ERROR(CheckValue(parameter, value, key));
  }
  *term.mutable_value()->mutable_mapping() = std::move(complete);
  return absl::OkStatus();
}

}  // namespace landfall::task
