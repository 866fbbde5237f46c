#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/compile/task.h"
#include "transfer/logs/heading.h"

namespace landfall::transfer {

// What to look for in a robot's logs.
struct LogLayout {
  struct Value {
    // Whether `pattern`, a key of `rig.columns.scale` or `offset`, picks this value's `column`.
    [[nodiscard]] bool IsPickedBy(std::string_view pattern, std::string_view column) const;

    // Its joint, or its index.
    std::string label;
    size_t index = 0;
    // The first that a log has is the one. The runtime's name is last.
    std::vector<ColumnName> names;
    // Such as "rad/s". Empty if it is whatever the model takes it to be.
    std::string si_unit;
    // Stated in place of a column.
    std::optional<double> constant;
    // Of a held joint: what stands in if there is no column.
    std::optional<double> resting;
  };
  struct Signal {
    std::string name;
    // Under `rig.columns`, if it has a key.
    std::string key;
    std::vector<Value> values;
  };

  // Errors carry a KeyPath.
  static absl::StatusOr<LogLayout> Of(const proto::Columns& columns, const task::Task& task);

  // Fails for a key of `scale` or `offset` that picks none of the rig's names and of `headings`.
  [[nodiscard]] absl::Status CheckScalesApply(std::span<const std::string> headings) const;

  proto::Columns stated;
  std::vector<Signal> signals;
};

}  // namespace landfall::transfer
