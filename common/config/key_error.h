#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "common/config/tree.h"

namespace landfall::config {

// The path from an experiment's root to one of its values, as mapping keys and 0-based list
// indices.
class KeyPath {
 public:
  KeyPath() = default;
  KeyPath(std::initializer_list<std::string> steps) : steps_(steps) {}

  KeyPath operator/(std::string_view key) const;
  KeyPath operator/(int index) const;

  // The steps joined by dots, as in "curriculum.stages.1.ranges".
  [[nodiscard]] std::string ToString() const;

  // An InvalidArgument error about this value. Code that has only the Protobuf message reports
  // errors this way, and a caller that still has the Tree adds the file and line with Locate.
  [[nodiscard]] absl::Status Error(std::string_view message) const;

 private:
  std::vector<std::string> steps_;
};

// Puts "file:line: " before an error made by KeyPath::Error. The location is that of the value, or
// of the nearest enclosing value if it was not written. Returns any other status unchanged.
absl::Status Locate(const absl::Status& status, const Tree& root);

}  // namespace landfall::config
