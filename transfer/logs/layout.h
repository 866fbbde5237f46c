#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/compile/task.h"
#include "transfer/logs/heading.h"

namespace landfall::transfer {

using TrackedObjects = google::protobuf::RepeatedPtrField<proto::TrackedObject>;

// The signals to look for in a robot's logs, with the names and units that their columns may have.
struct LogLayout {
  struct Value {
    // Whether `pattern`, a key of `rig.columns.scale` or `offset`, picks this value's `column`.
    [[nodiscard]] bool IsPickedBy(std::string_view pattern, std::string_view column) const;

    // The name of the value's joint, or its index as text.
    std::string label;
    size_t index = 0;
    // The names that the value's column may have, in order of preference. The runtime's name is
    // last.
    std::vector<ColumnName> names;
    // The value's SI unit, such as "rad/s". It is empty if the model defines the unit.
    std::string si_unit;
    // A constant that the rig gives in place of a column.
    std::optional<double> constant;
    // For a held joint, the value to use if the log has no column for it.
    std::optional<double> resting;
  };
  struct Signal {
    std::string name;
    // The signal's key under `rig.columns`, or empty if it has none.
    std::string key;
    std::vector<Value> values;
  };

  // Builds the layout from the rig's `columns`. Errors carry a KeyPath.
  static absl::StatusOr<LogLayout> Of(const proto::Columns& columns, const task::Task& task,
                                      const TrackedObjects& objects = {});

  // Fails if a key of `rig.columns.scale` or `offset` matches neither a name in the layout nor one
  // of `headings`.
  [[nodiscard]] absl::Status CheckScalesApply(std::span<const std::string> headings) const;

  proto::Columns stated;
  std::vector<Signal> signals;
};

}  // namespace landfall::transfer
