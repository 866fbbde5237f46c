// The names by which a table's columns are bound to a model's positions.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/config/key_error.h"
#include "sim/model/robot.h"

namespace landfall::task {

// A hinge or a slide has the column JOINT, or `joint_pos.JOINT`. A free body has BODY_pos.x, .y and
// .z, and BODY_quat.w, .x, .y and .z, where the robot's own root is called `base`.
class PoseColumns {
 public:
  PoseColumns(const mjModel& model, const sim::Robot& robot);

  // A column is numbered by its place in qpos, and the time comes after those.
  [[nodiscard]] int time() const { return static_cast<int>(names_.size()) - 1; }
  [[nodiscard]] const std::string& NameOf(int column) const { return names_[column]; }
  // Letter case is ignored.
  [[nodiscard]] std::optional<int> Find(std::string_view name) const;

  // Turns the experiment's `columns` into one name for each column. It expands the groups, such as
  // `joints`, and refuses unknown names.
  [[nodiscard]] absl::StatusOr<std::vector<std::string>> Expand(std::span<const std::string> stated,
                                                                const config::KeyPath& key) const;
  // The columns that a group stands for, or none if there is no such group.
  [[nodiscard]] std::vector<std::string> Group(const std::string& name) const;

 private:
  void AddFreeBody(const std::string& body, int first);

  std::vector<std::string> names_;
  // By each name in lower case.
  std::map<std::string, int> columns_;
  std::map<std::string, std::vector<std::string>> groups_;
};

}  // namespace landfall::task
