// Which of a log's columns holds what.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/csv/reader.h"
#include "common/task/task.h"

namespace landfall::transfer {

// What to look for in a robot's logs.
struct LogLayout {
  struct Value {
    // Its joint, or its index.
    std::string label;
    // The first that a log has is the one. The runtime's name is last.
    std::vector<std::string> names;
    // Stated in place of a column.
    std::optional<double> constant;
    bool is_angle = false;
  };
  struct Signal {
    std::string name;
    // Under `rig.columns`, if it has a key.
    std::string key;
    std::vector<Value> values;
  };

  // Errors carry a KeyPath.
  static absl::StatusOr<LogLayout> Of(const proto::Columns& columns, const task::Task& task);

  proto::Columns stated;
  std::vector<Signal> signals;
};

// A layout bound to one file's header.
struct Binding {
  struct Value {
    std::optional<size_t> column;
    // To SI units. Without a column, it is the value itself, or NaN.
    double scale;
  };
  struct Signal {
    std::string name;
    std::vector<Value> values;
  };

  size_t time = 0;
  // In s. Unset if neither the rig nor the header says.
  std::optional<double> time_unit;
  // Only those that the file has.
  std::vector<Signal> signals;
  std::optional<size_t> step;
  std::optional<size_t> state;
  std::optional<size_t> episode;
  std::optional<size_t> outcome;
  std::vector<std::string> warnings;
};

// Reads up to the header. Throws csv::Error.
Binding BindHeader(const LogLayout& layout, const std::string& path, csv::Reader& reader);

}  // namespace landfall::transfer
