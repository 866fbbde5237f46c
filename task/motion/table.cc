#include "task/motion/table.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/npz/archive.h"

namespace landfall::task {

std::string Table::Where(size_t row) const {
  return lines.empty() ? absl::StrCat(name, ", row ", row) : absl::StrCat(name, ":", lines[row]);
}

absl::Status CheckTableSize(const TableFile& file, size_t rows, size_t columns) {
  if (IsWithinTableLimits(rows, columns)) return absl::OkStatus();
  const auto text = [](size_t count) { return WithCommas(static_cast<int64_t>(count)); };
  const std::string size = absl::StrCat(file.name, " has ", text(rows), " rows of ", text(columns),
                                        columns == 1 ? " column" : " columns");
  if (rows > kMostTableRows)
    return file.Error(absl::StrCat(size, "; the limit is ", text(kMostTableRows), " rows"));
  return file.Error(absl::StrCat(size, ", which are ", text(rows * columns),
                                 " values; the limit is ", text(kMostTableValues), " values, or ",
                                 text(kMostTableValues / columns), " such rows"));
}

absl::StatusOr<Table> ReadTable(const TableFile& file, const PoseColumns& known) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> stated,
                        known.Expand(file.columns, {file.section, "columns"}));
  ABSL_ASSIGN_OR_RETURN(Table table, npz::Archive::Recognizes(file.contents)
                                         ? ReadNpzTable(file, stated, known)
                                         : ReadCsvTable(file, stated, known));
  if (table.columns.empty())
    return file.Error(file.name + " has no column for a joint or a free body of this model");
  if (table.rows() == 0) return file.Error(file.name + " has no rows");
  std::vector<int> sorted = table.columns;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    return file.Error(
        absl::StrCat(file.name, " has two columns for ", Quoted(known.NameOf(*twice))));
  return table;
}

}  // namespace landfall::task
