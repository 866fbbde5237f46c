// Parses a column's heading: which name it matches, and which unit it states.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace landfall::transfer {

// Stands for a joint's name or number in a ColumnName's `form`.
inline constexpr std::string_view kJointMark = "\x01";

// A column to look for.
struct ColumnName {
  std::string text;
  // `text` with kJointMark in place of the joint, so that no part of a joint's name is taken for a
  // unit.
  std::string form;
};

// How well a heading matches a name, from the best match to none.
enum class HeadingMatch : uint8_t { kSame, kOtherCase, kWithUnit, kWithOtherUnit, kNone };

// For example, with `si` "rad", both "Q1 [deg]" and "q1_deg" match the name "q1" as kWithUnit.
// "q1[0]" is another column, and does not match.
HeadingMatch MatchHeading(std::string_view heading, std::string_view name, std::string_view si);

// The unit that a heading which matches `name` states, whether or not it is a known unit. The
// result is empty if the heading states none.
std::string UnitInHeading(std::string_view heading, const ColumnName& name, std::string_view si);

// The unit in a cell of a row of units, without its brackets. The result is empty if the cell means
// "no unit", as "-" does.
std::string UnitInCell(std::string_view cell);

}  // namespace landfall::transfer
