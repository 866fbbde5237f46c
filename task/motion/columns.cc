#include "task/motion/columns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/drives.h"

namespace landfall::task {

PoseColumns::PoseColumns(const mjModel& model, const sim::Robot& robot) : names_(model.nq + 1) {
  const sim::NameSet joints = sim::NameSet::Of(model, mjOBJ_JOINT);
  const sim::NameSet bodies = sim::NameSet::Of(model, mjOBJ_BODY);
  for (int joint = 0; joint < model.njnt; ++joint) {
    const int body = model.jnt_bodyid[joint];
    const int first = model.jnt_qposadr[joint];
    const std::string& name = joints.names()[joint];
    if (model.jnt_type[joint] == mjJNT_FREE) {
      AddFreeBody(first == robot.base_position_index ? "base" : bodies.names()[body], first);
    } else if (model.jnt_type[joint] != mjJNT_BALL && !name.empty() &&
               !sim::IsPlayJoint(model, joint)) {
      names_[first] = name;
      columns_[absl::AsciiStrToLower("joint_pos." + name)] = first;
      if (model.body_rootid[body] == model.body_rootid[robot.base_body])
        groups_["joints"].push_back(name);
    }
  }
  names_.back() = "time_s";
  for (int column = 0; column <= time(); ++column) {
    if (!names_[column].empty()) columns_[absl::AsciiStrToLower(names_[column])] = column;
  }
  groups_["skip"] = {"skip"};
}

void PoseColumns::AddFreeBody(const std::string& body, int first) {
  std::string* names = &names_[first];
  for (int i = 0; i < 7; ++i)
    names[i] = absl::StrCat(body, i < 3 ? "_pos." : "_quat.", std::string(1, "xyzwxyz"[i]));
  groups_[body + "_pos"] = {names[0], names[1], names[2]};
  groups_[body + "_quat_wxyz"] = {names[3], names[4], names[5], names[6]};
  groups_[body + "_quat_xyzw"] = {names[4], names[5], names[6], names[3]};
}

std::optional<int> PoseColumns::Find(std::string_view name) const {
  // Two joints may differ only in letter case, so an exact match comes first.
  if (const auto exact = std::ranges::find(names_, name); !name.empty() && exact != names_.end())
    return static_cast<int>(exact - names_.begin());
  const auto found = columns_.find(absl::AsciiStrToLower(name));
  return found == columns_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> PoseColumns::Group(const std::string& name) const {
  const auto found = groups_.find(name);
  return found == groups_.end() ? std::vector<std::string>() : found->second;
}

absl::StatusOr<std::vector<std::string>> PoseColumns::Expand(std::span<const std::string> stated,
                                                             const config::KeyPath& key) const {
  std::vector<std::string> all;
  for (int i = 0; i < std::ssize(stated); ++i) {
    std::vector<std::string> names = Find(stated[i]) ? std::vector{stated[i]} : Group(stated[i]);
    if (names.empty()) {
      for (const auto& [group, members] : groups_) names.push_back(group);
      std::ranges::copy_if(names_, std::back_inserter(names),
                           [](const std::string& name) { return !name.empty(); });
      return (key / i).Error(absl::StrCat("there is no column or group of columns ",
                                          Quoted(stated[i]), "; ", Suggest(stated[i], names)));
    }
    all.insert(all.end(), names.begin(), names.end());
  }
  return all;
}

}  // namespace landfall::task
