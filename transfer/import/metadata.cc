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

// One number for each joint, or none if the metadata lacks the entry.
absl::StatusOr<std::vector<double>> NumbersOf(const OnnxMetadata& metadata, const char* entry,
                                              size_t joints) {
  std::vector<double> numbers;
  for (const std::string& item : MetadataItems(metadata, entry)) {
    if (!absl::SimpleAtod(item, &numbers.emplace_back()) || !std::isfinite(numbers.back()))
      return absl::InvalidArgumentError(
          absl::StrCat("the metadata's ", entry, " has ", Quoted(item), ", which is not a number"));
  }
  if (numbers.size() == 1) numbers.resize(joints, numbers.front());
  if (numbers.empty() || numbers.size() == joints) return numbers;
  return absl::InvalidArgumentError(absl::StrCat("the metadata's ", entry, " has ", numbers.size(),
                                                 " values, and its joint_names has ", joints));
}

}  // namespace

std::vector<std::string> MetadataItems(const OnnxMetadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) return {};
  std::vector<std::string> items = absl::StrSplit(found->second, ',', absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

absl::StatusOr<std::vector<std::string>> OverridesOf(const OnnxMetadata& metadata,
                                                     const policy::ControllerSpec* controller) {
  const std::vector<std::string> names = MetadataItems(metadata, "joint_names");
  std::vector<std::string> overrides;
  if (names.empty()) return overrides;
  std::vector<JointSpec> own;
  if (controller != nullptr) own = controller->joints;
  std::erase_if(own, [](const JointSpec& joint) { return joint.is_held; });
  if (!std::ranges::equal(names, own, {}, {}, &JointSpec::name))
    overrides.push_back(Assignment("robot.joints", names));
  for (const auto& [entry, key, field] : kJointColumns) {
    ABSL_ASSIGN_OR_RETURN(const std::vector<double> numbers,
                          NumbersOf(metadata, entry, names.size()));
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
