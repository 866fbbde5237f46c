#pragma once

#include <string>
#include <vector>

namespace landfall::cli {

using Rows = std::vector<std::vector<std::string>>;

// Left-aligned columns, two spaces apart. A row's last cell does not widen its column.
std::string Table(const Rows& rows, const std::string& indent = "");

// A table followed by a blank line, or nothing if there are no rows.
std::string Paragraph(const Rows& rows);

}  // namespace landfall::cli
