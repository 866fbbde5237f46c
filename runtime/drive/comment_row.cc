#include "runtime/drive/comment_row.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "common/csv/cell.h"
#include "runtime/drive/number.h"

namespace landfall::drive {

std::optional<std::vector<double>> CommentRow(const std::string& path, const csv::Reader& reader,
                                              const std::string& name, size_t count) {
  for (const csv::Reader::Line& line : reader.preamble()) {
    std::vector<std::string> cells = reader.CellsOf(line);
    if (cells.empty() || !csv::SameLetters(cells[0], name)) continue;
    if (cells.size() <= count)
      reader.FailAt(line.number, name + " must have " + std::to_string(count) + " values");
    std::string place = path;
    place.append(":").append(std::to_string(line.number)).append(": ").append(name);
    std::vector<double> numbers;
    for (std::string& cell : std::span(cells).subspan(1, count)) {
      std::ranges::replace(cell, ',', '.');
      numbers.push_back(ParseNumber(place, cell, -HUGE_VAL, HUGE_VAL));
    }
    return numbers;
  }
  return std::nullopt;
}

}  // namespace landfall::drive
