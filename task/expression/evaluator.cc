#include "task/expression/evaluator.h"

#include <algorithm>
#include <ranges>

namespace landfall::task::expression {

Evaluator::Evaluator(const Programs& programs) : programs_(programs), numbers_(programs.numbers) {
  for (const Program& program : programs.programs) {
    std::vector<Formula>& formulas = formulas_.emplace_back();
    for (const Step& step : program.steps) {
      if (!step.run) formulas.emplace_back(step.formula, step.operands.size());
    }
  }
}

std::span<const double> Evaluator::Run(size_t program, const View& view) {
  auto formula = formulas_[program].begin();
  for (const Step& step : programs_.programs[program].steps) {
    if (step.run) {
      step.run(view, numbers_.data());
      continue;
    }
    const std::span<double> variables = formula->variables();
    for (size_t element = 0; element < step.out.size; ++element) {
      for (size_t i = 0; i < variables.size(); ++i)
        variables[i] =
            numbers_[step.operands[i].offset + (step.operands[i].size > 1 ? element : 0)];
      numbers_[step.out.offset + element] = formula->Evaluate();
    }
    ++formula;
  }
  return programs_.programs[program].result.In(numbers_.data());
}

void Evaluator::Remember(const View& view, std::span<double> memory) {
  const auto store = [&](const Programs::Memory& kept) {
    std::ranges::copy(Run(kept.program, view), &memory[kept.offset]);
  };
  if (view.step == 0) {
    std::ranges::for_each(programs_.memories, store);
    return;
  }
  // The order is reversed so that, in previous(previous(x)), the outer memory reads the inner one
  // before that is updated.
  for (const Programs::Memory& kept : programs_.memories | std::views::reverse) {
    if (kept.follows) store(kept);
  }
}

}  // namespace landfall::task::expression
