// Matches a log's columns to the signals that the rig expects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/csv/reader.h"
#include "transfer/logs/layout.h"

namespace landfall::transfer {

// A LogLayout matched to one file's header. It points into the layout, which must outlive it.
struct Binding {
  struct Value {
    const LogLayout::Value* wanted = nullptr;
    std::optional<size_t> column;
    // Which of the value's possible names the column has.
    ColumnName name;
    // For a ROS JointState message, the column that names the joint of this value.
    std::optional<size_t> joint_column;
    // The value in SI units is the cell times `scale`, plus `offset`. Without a column, `scale` is
    // the constant value itself, or NaN if there is none.
    double scale = 1;
    double offset = 0;
  };
  struct Signal {
    std::string name;
    std::vector<Value> values;
  };

  // The index of the time column.
  size_t time = 0;
  ColumnName time_name;
  // The column of nanoseconds, for ROS 2, which splits a stamp into seconds and nanoseconds.
  std::optional<size_t> nanoseconds;
  // The time column's unit, in s. It is unset if neither the rig nor the file states it.
  std::optional<double> time_unit;
  double time_offset_s = 0;
  // The layout's signals that this file has.
  std::vector<Signal> signals;
  // Whether the file starts with the title line that the runtime writes.
  bool has_runtime_title = false;
  // Whether the runtime wrote the file. If a spreadsheet has removed the title, the file is
  // recognized by the positions of the columns `step` and `state`.
  bool is_runtime_log = false;
  std::optional<size_t> step;
  // The column `state`. In another program's log, a column of that name may mean something else.
  std::optional<size_t> state;
  std::optional<size_t> episode;
  std::optional<size_t> outcome;
  std::vector<std::string> warnings;
};

// Reads up to the header and matches its columns. BindUnits sets the units afterwards. Throws
// csv::Error.
Binding BindHeader(const LogLayout& layout, const std::string& path, csv::Reader& reader);

}  // namespace landfall::transfer
