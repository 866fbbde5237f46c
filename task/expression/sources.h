// The signals that every expression can name.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "task/expression/program.h"
#include "task/term_context.h"

namespace landfall::task::expression {

struct SourceDefinition {
  // The names or patterns in its brackets.
  using Names = std::vector<std::string>;

  std::string name;
  // For the reference.
  std::string arguments;
  std::string doc;
  size_t fewest_names;
  size_t most_names;
  std::function<absl::StatusOr<Source>(TermContext&, const Names&)> bind;
};

const std::vector<SourceDefinition>& Sources();

}  // namespace landfall::task::expression
