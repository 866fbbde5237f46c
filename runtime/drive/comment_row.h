#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/csv/reader.h"

namespace landfall::drive {

// Returns the first `count` numbers of the comment before the header that starts with `name`, or
// nothing if the file has no such comment. Throws BadInput or csv::Error.
std::optional<std::vector<double>> CommentRow(const std::string& path, const csv::Reader& reader,
                                              const std::string& name, size_t count);

}  // namespace landfall::drive
