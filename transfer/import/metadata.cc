#include "transfer/import/metadata.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"

namespace landfall::transfer {
namespace {

using Json = nlohmann::ordered_json;
using policy::JointSpec;

constexpr double kMetadataRounding = 0.00051;

struct JointColumn {
  const char* entry;
  const char* key;
  float JointSpec::* field;
};

constexpr std::array<JointColumn, 4> kJointColumns = {
    {{"joint_stiffness", "robot.kp", &JointSpec::kp},
     {"joint_damping", "robot.kd", &JointSpec::kd},
     {"default_joint_pos", "robot.default_pose", &JointSpec::default_position},
     {"action_scale", "control.action_scale", &JointSpec::action_scale}}};

// JSON is YAML too.
std::string Assignment(const char* key, const Json& value) {
  return absl::StrCat(key, "=", value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

// One number for each of `driven`, or none if the metadata lacks the entry. The entry may have a
// number for each of those, for each of `all`, or one for all.
absl::StatusOr<std::vector<double>> JointNumbers(const OnnxMetadata& metadata, const char* entry,
                                                 const std::vector<std::string>& all,
                                                 const std::vector<std::string>& driven) {
  ABSL_ASSIGN_OR_RETURN(std::vector<double> numbers,
                        MetadataNumbers(entry, MetadataItems(metadata, entry)));
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    return absl::InvalidArgumentError(
        absl::StrCat("the metadata's ", entry, " has a number that is not finite"));
  if (numbers.size() == 1) numbers.resize(driven.size(), numbers.front());
  if (numbers.empty() || numbers.size() == driven.size()) return numbers;
  if (numbers.size() != all.size())
    return absl::InvalidArgumentError(absl::StrCat(
        "the metadata's ", entry, " has ", numbers.size(), " values, and its joint_names has ",
        all.size(), "; if the policy drives only some of those, list them in robot.joints"));
  std::vector<double> kept;
  for (size_t i = 0; i < all.size(); ++i) {
    if (std::ranges::count(driven, all[i]) > 0) kept.push_back(numbers[i]);
  }
  return kept;
}

// mjlab names all joints, passive ones too, but gives gains only for the actuated ones and action
// scales only for the driven ones. The experiment then has to say which those are.
std::vector<std::string> DrivenNames(const OnnxMetadata& metadata, std::vector<std::string> names,
                                     const std::vector<JointSpec>& own) {
  const bool has_short_list = std::ranges::any_of(kJointColumns, [&](const JointColumn& column) {
    const size_t size = MetadataItems(metadata, column.entry).size();
    return size > 1 && size < names.size();
  });
  if (has_short_list && !own.empty())
    std::erase_if(names, [&own](const std::string& name) {
      return std::ranges::count(own, name, &JointSpec::name) == 0;
    });
  return names;
}

}  // namespace

std::vector<std::string> MetadataItems(const OnnxMetadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return {};
  std::vector<std::string> items = absl::StrSplit(found->second, ',', absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

absl::StatusOr<std::vector<double>> MetadataNumbers(const char* entry,
                                                    const std::vector<std::string>& items) {
  std::vector<double> numbers;
  for (const std::string& item : items) {
    if (!absl::SimpleAtod(item, &numbers.emplace_back()) || std::isnan(numbers.back()))
      return absl::InvalidArgumentError(
          absl::StrCat("the metadata's ", entry, " has ", Quoted(item), ", which is not a number"));
  }
  return numbers;
}

absl::StatusOr<std::vector<std::string>> OverridesOf(const OnnxMetadata& metadata,
                                                     const policy::ControllerSpec* controller) {
  const std::vector<std::string> all = MetadataItems(metadata, "joint_names");
  std::vector<std::string> overrides;
  if (all.empty()) return overrides;
  std::vector<JointSpec> own;
  if (controller != nullptr) own = controller->joints;
  std::erase_if(own, [](const JointSpec& joint) { return joint.is_held; });
  const std::vector<std::string> names = DrivenNames(metadata, all, own);
  if (!std::ranges::equal(names, own, {}, {}, &JointSpec::name))
    overrides.push_back(Assignment("robot.joints", names));
  for (const auto& [entry, key, field] : kJointColumns) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                          JointNumbers(metadata, entry, all, names));
    Json values = Json::object();
    bool differs = false;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const auto joint = std::ranges::find(own, names[i], &JointSpec::name);
      const bool agrees =
          joint != own.end() && std::abs((*joint).*field - numbers[i]) <= kMetadataRounding;
      values[names[i]] = agrees ? (*joint).*field : numbers[i];
      differs = differs || !agrees;
    }
    if (differs) overrides.push_back(Assignment(key, values));
  }
  return overrides;
}

}  // namespace landfall::transfer
