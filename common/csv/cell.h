// Writes names from a user's model as CSV cells, and predicts how they will be read back.
#pragma once

#include <string>
#include <string_view>

namespace landfall::csv {

// The text that a Reader returns for Cell(text). Control characters become spaces, since a cell
// must stay on one line, and spaces at either end are removed.
std::string AsRead(std::string_view text);

// `text` as one cell, in quotes if it has a quote or a separator.
std::string Cell(std::string_view text);

// Whether a spreadsheet would take a cell with this text for a formula.
bool StartsFormula(std::string_view text);

}  // namespace landfall::csv
