#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "common/csv/reader.h"
#include "task/motion/table.h"

namespace landfall::task {
namespace {

// A row with a few bad cells must count as a row, so that it is refused and not skipped as a title.
bool IsMostlyNumbers(csv::Reader::Cells cells) {
  const auto is_number = [](std::string_view cell) {
    return csv::SameLetters(cell, "nan") ||
           (cell.find_first_of("0123456789") != std::string_view::npos &&
            cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos);
  };
  return 3 * std::ranges::count_if(cells, is_number) > 2 * std::ssize(cells);
}

// Whether the cells are 0, 1, 2 and so on, which is the header that pandas gives unnamed columns.
bool CountsColumns(const std::vector<std::string>& cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != absl::StrCat(i)) return false;
  }
  return cells.size() > 3;
}

// Does for a single column what FindHeader does for several. Such a file can have no title, since
// nothing would tell a title from a damaged first row.
bool FindOnlyColumn(const PoseColumns& known, csv::Reader& reader) try {
  reader.TreatHeaderAsRow({""});
  if (!reader.NextRow()) return false;
  const std::string_view cell = reader.Text(0);
  if (!known.Find(cell) && !IsMostlyNumbers({&cell, 1})) return false;
  reader.TreatHeaderAsRow({std::string(cell)});
  return reader.NextRow();
} catch (const csv::Error&) {
  return false;
}

// Leaves the reader before the first row, with the columns' names as its header.
void FindColumns(const TableFile& file, const std::vector<std::string>& stated,
                 const PoseColumns& known, csv::Reader& reader) {
  const auto is_known = [&known](std::string_view cell) { return known.Find(cell).has_value(); };
  const bool has_line = reader.FindHeader([&](csv::Reader::Cells cells) {
    return IsMostlyNumbers(cells) || std::ranges::any_of(cells, is_known);
  });
  if (!has_line) {
    reader = csv::Reader(file.name, file.contents);
    if (!FindOnlyColumn(known, reader)) {
      throw csv::Error(file.name +
                       " has no table of two or more columns, and does not start with a joint's "
                       "name or a number, as a single column must");
    }
  }
  const std::vector<std::string>& first = reader.header();
  const bool is_header = CountsColumns(first) || !IsMostlyNumbers(std::vector<std::string_view>(
                                                     first.begin(), first.end()));
  const std::string key = file.section + ".columns";
  if (stated.empty()) {
    if (is_header && !CountsColumns(first)) return;
    reader.Fail("no header above this row names the model's joints; state the columns' order in " +
                key);
  }
  if (first.size() != stated.size()) {
    reader.Fail(absl::StrCat("the row has ", first.size(), " values, and ", key, " stands for ",
                             stated.size()));
  }
  for (size_t i = 0; is_header && i < first.size(); ++i) {
    if (is_known(first[i]) && stated[i] != "skip" &&
        known.Find(first[i]) != known.Find(stated[i])) {
      reader.Fail(absl::StrCat("column ", i + 1, " is named ", csv::Shown(first[i]), ", and ", key,
                               " calls it ", csv::Shown(stated[i])));
    }
  }
  reader.TreatHeaderAsRow(stated);
  if (is_header) reader.NextRow();
}

}  // namespace

absl::StatusOr<Table> ReadCsvTable(const TableFile& file, const std::vector<std::string>& stated,
                                   const PoseColumns& known) {
  if (!file.arrays.empty()) {
    return config::KeyPath{file.section, "arrays"}.Error(
        absl::StrCat("is only for NPZ files, and ", file.name, " is not one"));
  }
  if (file.contents.empty()) return file.Error(file.name + " is empty");
  if (file.contents.starts_with("\x93NUMPY"))
    return file.Error(file.name + " is a single NumPy array; save it with numpy.savez, or as CSV");
  Table table{.name = file.name};
  try {
    csv::Reader reader(file.name, file.contents);
    FindColumns(file, stated, known, reader);
    std::vector<size_t> places;
    for (size_t i = 0; i < reader.header().size(); ++i) {
      const std::optional<int> column = known.Find(reader.header()[i]);
      if (!column && stated.empty()) table.unknown.push_back(reader.header()[i]);
      if (!column) continue;
      table.columns.push_back(*column);
      places.push_back(i);
    }
    table.values.resize(places.size());
    size_t rows = 0;
    while (reader.NextRow()) {
      if (!IsWithinTableLimits(++rows, places.size())) continue;
      // In a single column, a blank line is a missing value, and skipping it would shift the rest.
      if (reader.header().size() == 1 && rows > 1 && reader.line_number() > table.lines.back() + 1)
        reader.FailAt(table.lines.back() + 1, "the line has no value; fill it in or delete it");
      table.lines.push_back(reader.line_number());
      for (size_t i = 0; i < places.size(); ++i)
        table.values[i].push_back(reader.Number(places[i]));
    }
    ABSL_RETURN_IF_ERROR(CheckTableSize(file, rows, places.size()));
    if (const std::optional<long> line = reader.cut_line())
      reader.FailAt(*line, "the last row is cut short; complete it or delete it");
  } catch (const csv::Error& error) {
    return file.Error(error.what());
  }
  return table;
}

}  // namespace landfall::task
