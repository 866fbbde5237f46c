#include "transfer/logs/omissions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::transfer {

void Omissions::Add(Kind kind, size_t column, long line) {
  Count& count = counts_[{kind, column}];
  if (count.rows++ == 0) count.first_line = line;
  if (line != count.run_to + 1) count.run_from = line;
  count.run_to = line;
  count.longest_run = std::max<size_t>(count.longest_run, line - count.run_from + 1);
}

std::vector<std::string> Omissions::Warnings(const std::string& path, const csv::Reader& reader,
                                             size_t rows) const {
  const auto lacking_joints = std::ranges::count_if(
      counts_, [](const auto& entry) { return entry.first.first == Kind::kOneJoint; });
  std::vector<std::string> warnings;
  for (const auto& [key, count] : counts_) {
    const auto [kind, column] = key;
    // Many empty cells that are spread over the file mean that the signal is logged at its own rate
    // or in its own rows, which needs no warning. One long run of them is a gap.
    const bool is_spread_out = count.longest_run <= std::max<size_t>(10, rows / 10);
    if (kind == Kind::kEmpty && 4 * count.rows >= rows && is_spread_out) continue;
    const std::string place = absl::StrCat(path, ":", count.first_line, ": ");
    const std::string amount =
        absl::StrCat(count.rows, " of ", rows, " rows, of which this is the first");
    if (kind == Kind::kWholeRow) {
      warnings.push_back(absl::StrCat(place, "no column that is used has a value in ", amount));
      continue;
    }
    const std::string lack =
        absl::StrCat(place, Quoted(reader.header()[column]), " has no value in ", amount);
    if (kind == Kind::kOneJoint && 2 * count.rows >= rows && lacking_joints > 1)
      throw csv::Error(lack + "; put all joints in one row");
    warnings.push_back(lack + (kind == Kind::kOneJoint
                                   ? "; the other joints' values in those rows are left out too"
                                   : "; those rows are left out of that signal"));
  }
  return warnings;
}

}  // namespace landfall::transfer
