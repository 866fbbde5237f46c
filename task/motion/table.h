// Reads the columns of a CSV or NPZ file that stand for a model's positions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "task/motion/columns.h"

namespace landfall::task {

inline constexpr size_t kMostTableRows = 1'000'000;
inline constexpr size_t kMostTableValues = size_t{1} << 24;

// A file, and what the experiment's section says about it.
struct TableFile {
  // "motion" or "starts".
  std::string section;
  std::string name;
  std::string_view contents;
  std::vector<std::string> columns;
  std::vector<std::string> arrays;

  [[nodiscard]] absl::Status Error(std::string_view message) const {
    return config::KeyPath{section, "file"}.Error(message);
  }
};

struct Table {
  [[nodiscard]] size_t rows() const { return values.front().size(); }
  // Names a row for a message, as "walk.csv:12" or "walk.npz, row 11".
  [[nodiscard]] std::string Where(size_t row) const;

  std::string name;
  // The number of each column, as PoseColumns gives it, and its finite values. There is at least
  // one column and one row.
  std::vector<int> columns;
  std::vector<std::vector<double>> values;
  // The names of the columns that were left out without being asked to.
  std::vector<std::string> unknown;
  // Each row's line in a CSV file.
  std::vector<long> lines;
  // The array `fps` of an NPZ file.
  std::optional<double> rate_hz;
};

// Columns whose names mean nothing to `known` are left out.
absl::StatusOr<Table> ReadTable(const TableFile& file, const PoseColumns& known);

// ReadTable for each format. `stated` has the names of all columns, or is empty if the file does.
absl::StatusOr<Table> ReadCsvTable(const TableFile& file, const std::vector<std::string>& stated,
                                   const PoseColumns& known);
absl::StatusOr<Table> ReadNpzTable(const TableFile& file, const std::vector<std::string>& stated,
                                   const PoseColumns& known);

// A reader stores no values beyond the limits, but counts on, so that CheckTableSize can give the
// whole size. `columns` counts only those that are used.
constexpr bool IsWithinTableLimits(size_t rows, size_t columns) {
  return rows <= kMostTableRows && rows * columns <= kMostTableValues;
}

// Refuses a table of this size if it is over the limits.
absl::Status CheckTableSize(const TableFile& file, size_t rows, size_t columns);

}  // namespace landfall::task
