#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/csv/reader.h"

namespace landfall::transfer {

// Counts the rows of a log that lack values, so that the user is warned of the rows that are left
// out.
class Omissions {
 public:
  enum class Kind : uint8_t {
    // This column has no value, but other joints' columns of the same signal do.
    kOneJoint,
    // No column of the signal has a value, and this column holds `nan` or `NA`.
    kNotANumber,
    // No column of the signal has a value, and this column is empty, as in a row that belongs to
    // another signal.
    kEmpty,
    // No column that is used has a value.
    kWholeRow,
  };

  void Add(Kind kind, size_t column, long line);

  // The warnings for a file with this many `rows`. Throws csv::Error if each joint seems to be
  // logged in separate rows.
  [[nodiscard]] std::vector<std::string> Warnings(const std::string& path,
                                                  const csv::Reader& reader, size_t rows) const;

 private:
  struct Count {
    size_t rows = 0;
    long first_line = 0;
    // The first and last line of the latest run of consecutive such rows, and the length of the
    // longest run.
    long run_from = 0;
    long run_to = -1;
    size_t longest_run = 0;
  };

  // The counts, keyed by kind and column.
  std::map<std::pair<Kind, size_t>, Count> counts_;
};

}  // namespace landfall::transfer
