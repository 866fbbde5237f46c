#include "sim/model/names.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/config/scalar.h"
#include "common/config/to_yaml.h"

namespace landfall::sim {

absl::StatusOr<double> ReadNumber(const proto::Value& value, const config::KeyPath& path,
                                  Limits limits) {
  if (value.has_number() && value.number() >= limits.min && value.number() <= limits.max) {
    return value.number();
  }
  return path.Error(absl::StrCat("must be ", config::DescribeNumber(limits.min, limits.max),
                                 ", not ", Quoted(config::ToYaml(value))));
}

std::vector<proto::Value> Flattened(const proto::Value& value) {
  if (!value.has_list()) return {value};
  std::vector<proto::Value> items;
  for (const proto::Value& item : value.list().items())
    std::ranges::move(Flattened(item), std::back_inserter(items));
  return items;
}

NameSet::NameSet(std::string kind, std::vector<std::string> names, std::vector<std::string> unused)
    : kind_(std::move(kind)), names_(std::move(names)), unused_(std::move(unused)) {}

NameSet NameSet::Of(const mjModel& model, mjtObj type) {
  mjtSize count = model.njnt;
  if (type == mjOBJ_BODY) count = model.nbody;
  if (type == mjOBJ_GEOM) count = model.ngeom;
  if (type == mjOBJ_SITE) count = model.nsite;
  if (type == mjOBJ_SENSOR) count = model.nsensor;
  if (type == mjOBJ_ACTUATOR) count = model.nactuator;
  std::vector<std::string> names(count);
  for (int id = 0; id < count; ++id) {
    if (const char* name = mj_id2name(&model, type, id)) {
      names[id] = name;
    } else if (type == mjOBJ_GEOM && id > 0) {
      // NameGeoms has named the model's own geoms, so this is a further part of a scene's object.
      names[id] = names[id - 1];
    }
  }
  return {mju_type2Str(type), std::move(names)};
}

std::vector<std::string> NameSet::NamesAt(std::span<const int> indices) const {
  std::vector<std::string> names(indices.size());
  std::ranges::transform(indices, names.begin(), [this](int index) { return names_[index]; });
  return names;
}

absl::StatusOr<std::vector<int>> NameSet::Match(const std::string& pattern,
                                                const config::KeyPath& path) const {
  std::vector<int> matches;
  for (int i = 0; i < std::ssize(names_) && !pattern.empty(); ++i) {
    if (names_[i] == pattern || fnmatch(pattern.c_str(), names_[i].c_str(), FNM_NOESCAPE) == 0) {
      matches.push_back(i);
    }
  }
  if (!matches.empty()) return matches;
  std::vector<std::string> known = names_;
  std::erase(known, "");
  known.erase(std::ranges::unique(known).begin(), known.end());
  return path.Error(
      absl::StrCat("no ", kind_, " matches ", Quoted(pattern), "; ", Suggest(pattern, known)));
}

absl::StatusOr<std::vector<int>> NameSet::Select(const proto::Value& value,
                                                 const config::KeyPath& path) const {
  if (value.has_text()) return Match(value.text(), path);
  if (!value.has_list()) {
    return path.Error(absl::StrCat("must be the name of one ", kind_, " or a list of names, not ",
                                   Quoted(config::ToYaml(value))));
  }
  std::vector<int> selected;
  std::vector<bool> taken(names_.size());
  for (int i = 0; i < value.list().items_size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<int> matches, Select(value.list().items(i), path / i));
    for (const int match : matches) {
      if (!taken[match]) selected.push_back(match);
      taken[match] = true;
    }
  }
  return selected;
}

absl::StatusOr<std::vector<double>> NameSet::Assign(const proto::Value& value,
                                                    const config::KeyPath& path, Limits limits,
                                                    std::vector<double> numbers) const {
  if (!value.has_mapping()) {
    const absl::StatusOr<double> number = ReadNumber(value, path, limits);
    if (number.ok()) return std::vector<double>(names_.size(), *number);
    return path.Error(absl::StrCat("must be ", config::DescribeNumber(limits.min, limits.max),
                                   ", or a mapping from ", kind_, " names to such numbers, not ",
                                   Quoted(config::ToYaml(value))));
  }
  for (const proto::Entry& entry : value.mapping().entries()) {
    const absl::StatusOr<std::vector<int>> matches = Match(entry.name(), path / entry.name());
    if (!matches.ok() && NameSet(kind_, unused_).Match(entry.name(), path).ok()) continue;
    ABSL_RETURN_IF_ERROR(matches.status());
    ABSL_ASSIGN_OR_RETURN(const double number,
                          ReadNumber(entry.value(), path / entry.name(), limits));
    for (const int match : *matches) numbers[match] = number;
  }
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!std::isnan(numbers[i])) continue;
    return path.Error(absl::StrCat("has no value for the ", kind_, " ", Quoted(names_[i])));
  }
  return numbers;
}

}  // namespace landfall::sim
