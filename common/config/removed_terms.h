#pragma once

#include <set>
#include <string>
#include <utility>

#include "common/config/tree.h"

namespace landfall::config {

// Tracks the terms that a curriculum can name while files and overrides are merged,
// so that a `null` which removes a term also removes it from the inherited stages.
class RemovedTerms {
 public:
  // Records the terms that `experiment` has now. Call it after merging each file or override.
  void Note(const Tree& experiment);

  // Erases from the curriculum each recorded term that `experiment` no longer has.
  void EraseFromCurriculum(Tree& experiment) const;

 private:
  // The section and the name of every recorded term.
  std::set<std::pair<std::string, std::string>> seen_;
};

}  // namespace landfall::config
