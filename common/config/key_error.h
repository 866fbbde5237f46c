#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "common/config/tree.h"

namespace landfall::config {

// The way from an experiment's root to one of its values: keys, and indices from 0 into lists.
class KeyPath {
 public:
  KeyPath() = default;
  KeyPath(std::initializer_list<std::string> steps) : steps_(steps) {}

  KeyPath operator/(std::string_view key) const;
  KeyPath operator/(int index) const;

  // "curriculum.stages.1.ranges"
  [[nodiscard]] std::string ToString() const;

  // An InvalidArgument error about this value. Code that sees only the Protobuf reports with it,
  // and whoever still has the files adds the file and line with Locate.
  [[nodiscard]] absl::Status Error(std::string_view message) const;

 private:
  std::vector<std::string> steps_;
};

// Puts "file:line: " before an error made by KeyPath::Error, from the value itself or else the
// nearest enclosing one that was written. Returns any other status as it is.
absl::Status Locate(const absl::Status& status, const Tree& root);

}  // namespace landfall::config
