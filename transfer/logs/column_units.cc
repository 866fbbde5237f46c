#include "transfer/logs/column_units.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "common/base/text.h"
#include "transfer/logs/recording.h"
#include "transfer/logs/units.h"

namespace landfall::transfer {
namespace {

struct UnitRow {
  long line;
  std::vector<std::string> cells;
};

bool HasLetter(std::string_view cell) {
  return std::ranges::any_of(
      cell, [](unsigned char letter) { return absl::ascii_isalpha(letter) || letter > '~'; });
}

// Whether the current row holds units. A data row with a garbled time still has numbers in other
// columns, and must not be mistaken for a row of units.
bool IsRowOfUnits(const Binding& binding, csv::Reader& reader) {
  const std::string_view time = reader.Text(binding.time);
  if (FactorToSi(UnitInCell(time), "s")) return true;
  if (reader.TryNumber(binding.time) || ParseDate(time)) return false;
  bool has_word = false;
  for (const Binding::Signal& signal : binding.signals) {
    for (const Binding::Value& value : signal.values) {
      if (!value.column) continue;
      if (reader.TryNumber(*value.column)) return false;
      has_word = has_word || HasLetter(reader.Text(*value.column));
    }
  }
  return has_word;
}

// Finds rows of units above the header: lines with as many cells as the header, in which most of
// the filled cells of the used columns are units.
std::vector<UnitRow> RowsOfUnitsInPreamble(const Binding& binding, const csv::Reader& reader) {
  std::vector<UnitRow> rows;
  for (const csv::Reader::Line& line : reader.preamble()) {
    std::vector<std::string> cells = reader.CellsOf(line);
    while (cells.size() > reader.header().size() && cells.back().empty()) cells.pop_back();
    if (cells.size() != reader.header().size()) continue;
    size_t filled = 0;
    size_t units = 0;
    const auto count = [&](size_t column) {
      const std::string unit = UnitInCell(cells[column]);
      filled += unit.empty() ? 0 : 1;
      units += IsUnit(unit) ? 1 : 0;
    };
    count(binding.time);
    for (const Binding::Signal& signal : binding.signals) {
      for (const Binding::Value& value : signal.values) {
        if (value.column) count(*value.column);
      }
    }
    if (2 * units > filled) rows.push_back({line.number, std::move(cells)});
  }
  return rows;
}

class UnitResolver {
 public:
  UnitResolver(const proto::Columns& stated, const csv::Reader& reader, std::vector<UnitRow> rows)
      : stated_(stated), reader_(reader), rows_(std::move(rows)) {}

  // The number that applies to this column in `numbers`, which is `rig.columns.scale` or
  // `rig.columns.offset`. A later entry overrides an earlier one.
  [[nodiscard]] std::optional<double> MatchingEntry(const proto::Value& numbers,
                                                    const LogLayout::Value& value, size_t column,
                                                    const ColumnName& name) const {
    std::optional<double> number;
    for (const proto::Entry& entry : numbers.mapping().entries()) {
      if (value.IsPickedBy(entry.name(), reader_.header()[column]) ||
          value.IsPickedBy(entry.name(), name.text))
        number = entry.value().number();
    }
    return number;
  }

  // The column's factor to SI units. In order of precedence, it comes from `rig.columns.scale`,
  // from a unit that the file states, or from `unit`, which is the rig's default.
  [[nodiscard]] std::optional<double> Scale(const LogLayout::Value& value, size_t column,
                                            const ColumnName& name, const std::string& unit) const {
    if (const auto scale = MatchingEntry(stated_.scale(), value, column, name)) {
      if (*scale == -1) RefuseBareSign(column, name, value.si_unit);
      return scale;
    }
    if (const auto factor = FactorInFile(column, name, value.si_unit)) return factor;
    if (!unit.empty()) return FactorToSi(unit, value.si_unit);
    RefuseUnitInProse(column, value.si_unit);
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<double> FactorInFile(size_t column, const ColumnName& name,
                                                   const std::string& si) const {
    const std::string& heading = reader_.header()[column];
    std::vector<std::pair<long, std::string>> statements = {
        {reader_.header_line(), UnitInHeading(heading, name, si)}};
    for (const UnitRow& row : rows_)
      statements.emplace_back(row.line, UnitInCell(row.cells[column]));
    std::optional<double> factor;
    std::string first;
    for (const auto& [line, unit] : statements) {
      if (unit.empty()) continue;
      const std::optional<double> next = FactorToSi(unit, si);
      const std::string fact = absl::StrCat(Quoted(heading), " is in ", Quoted(unit));
      if (!next)
        reader_.FailAt(
            line, absl::StrCat(fact, "; it must be in ", ExampleUnits(si),
                               ", or you must give its factor to SI units in rig.columns.scale"));
      if (factor && std::abs(*next / *factor - 1) > 1e-9)
        reader_.FailAt(line, absl::StrCat(fact, " here, and in ", Quoted(first),
                                          " elsewhere; remove one, or set rig.columns.scale"));
      factor = next;
      first = unit;
    }
    return factor;
  }

  // A scale replaces the unit's conversion. A user who gives -1 to flip a sign does not mean to
  // lose that conversion, so this fails if the file states a unit other than SI.
  void RefuseBareSign(size_t column, const ColumnName& name, const std::string& si) const {
    const double factor = FactorInFile(column, name, si).value_or(1);
    if (factor == 1) return;
    reader_.FailAt(reader_.header_line(),
                   absl::StrCat("a scale of -1 would replace the unit conversion of ",
                                Quoted(reader_.header()[column]), "; to flip its sign, give ",
                                NumberText(-factor), " in rig.columns.scale"));
  }

  // Fails if a title such as "Units: deg, mNm" or "torque in mNm" names a unit that could be this
  // column's, because such a title does not say which columns it means.
  void RefuseUnitInProse(size_t column, const std::string& si) const {
    for (const csv::Reader::Line& line : reader_.preamble()) {
      bool is_on_units = false;
      bool follows_in = false;
      for (const std::string_view word :
           absl::StrSplit(line.text, absl::ByAnyChar(" \t,;:=|_\"'[]()"), absl::SkipEmpty())) {
        if ((is_on_units || follows_in) && word != "in" && FactorToSi(word, si).value_or(1) != 1)
          reader_.FailAt(
              line.number,
              absl::StrCat(
                  "this line names the unit ", Quoted(word), ", but the column ",
                  Quoted(reader_.header()[column]),
                  " states no unit; put its unit in its heading, or set angle_unit, time_unit "
                  "or scale under rig.columns"));
        follows_in = word == "in";
        is_on_units = is_on_units || absl::EqualsIgnoreCase(word, "unit") ||
                      absl::EqualsIgnoreCase(word, "units");
      }
    }
  }

  const proto::Columns& stated_;
  const csv::Reader& reader_;
  std::vector<UnitRow> rows_;
};

// rostopic writes every time in ns, and starts every heading but the first with "field".
bool IsFromRostopic(const csv::Reader& reader) {
  return reader.header().size() > 1 && reader.header()[0] == "%time" &&
         reader.header()[1].starts_with("field");
}

void BindTimeUnit(const proto::Columns& stated, const UnitResolver& units,
                  const csv::Reader& reader, Binding& binding) {
  const LogLayout::Value time{.si_unit = "s"};
  binding.time_offset_s =
      units.MatchingEntry(stated.offset(), time, binding.time, binding.time_name).value_or(0);
  // A date needs no unit, even if its heading names a format or a time zone.
  if (ParseDate(reader.Text(binding.time))) return;
  binding.time_unit = units.Scale(time, binding.time, binding.time_name, stated.time_unit());
  if (!binding.time_unit && IsFromRostopic(reader) &&
      (binding.time == 0 || reader.header()[binding.time].ends_with(".stamp")))
    binding.time_unit = 1e-9;
}

}  // namespace

std::optional<double> ParseDate(std::string_view text) {
  if (!absl::StrContains(text, ':')) return std::nullopt;
  absl::Time time;
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S%Ez", "%Y-%m-%dT%H:%M:%E*S",
        "%Y-%m-%d %H:%M:%E*S", "%Y/%m/%d %H:%M:%E*S", "%Y/%m/%d/%H:%M:%E*S", "%H:%M:%E*S"}) {
    if (absl::ParseTime(format, text, &time, nullptr))
      return absl::ToDoubleSeconds(time - absl::UnixEpoch());
  }
  return std::nullopt;
}

bool BindUnits(const LogLayout& layout, csv::Reader& reader, Binding& binding) {
  if (!reader.NextRow()) return false;
  std::vector<UnitRow> rows = RowsOfUnitsInPreamble(binding, reader);
  if (IsRowOfUnits(binding, reader)) {
    UnitRow& row = rows.emplace_back(reader.line_number());
    for (size_t i = 0; i < reader.header().size(); ++i) row.cells.emplace_back(reader.Text(i));
    if (!reader.NextRow()) return false;
  }
  // The rig's keys describe other programs' logs. The runtime's are in SI units.
  const proto::Columns& stated =
      binding.has_runtime_title ? proto::Columns::default_instance() : layout.stated;
  const UnitResolver units(stated, reader, std::move(rows));
  BindTimeUnit(stated, units, reader, binding);
  const bool has_runtime_names =
      binding.is_runtime_log ||
      (reader.header()[binding.time] == "time_s" && stated.has_position());
  for (Binding::Signal& signal : binding.signals) {
    for (Binding::Value& value : signal.values) {
      if (!value.column) continue;
      const LogLayout::Value& wanted = *value.wanted;
      const bool is_of_joints =
          signal.name == kTarget || signal.name == kPosition || signal.name == kVelocity;
      const bool takes_angle_unit =
          wanted.si_unit.starts_with("rad") &&
          (value.name.text != wanted.names.back().text || (is_of_joints && !has_runtime_names));
      value.scale =
          units
              .Scale(wanted, *value.column, value.name, takes_angle_unit ? stated.angle_unit() : "")
              .value_or(1);
      value.offset =
          units.MatchingEntry(stated.offset(), wanted, *value.column, value.name).value_or(0);
    }
  }
  return true;
}

}  // namespace landfall::transfer
