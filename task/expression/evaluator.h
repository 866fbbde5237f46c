#pragma once

#include <optional>
#include <span>
#include <vector>

#include "task/expression/formula.h"
#include "task/expression/program.h"

namespace landfall::task::expression {

// Runs a task's programs, and allocates nothing in doing so. Use one per thread.
class Evaluator {
 public:
  // `programs` must outlive this object.
  explicit Evaluator(const Programs& programs);

  // Runs one program. The result is valid until that program runs again.
  std::span<const double> Run(size_t program, const View& view);

  // Stores in `memory` the values that previous() and initial() will read. Call it at the start of
  // an episode and at the end of each step.
  void Remember(const View& view, std::span<double> memory);

 private:
  const Programs& programs_;
  std::vector<double> numbers_;
  // For each program, the compiled formulas of its arithmetic steps, in order.
  std::vector<std::vector<Formula>> formulas_;
};

}  // namespace landfall::task::expression
