#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "task/term.h"

namespace landfall::task::expression {

// A stretch of an Evaluator's numbers.
struct Values {
  size_t offset = 0;
  size_t size = 0;

  [[nodiscard]] std::span<double> In(double* numbers) const { return {numbers + offset, size}; }
};

// A quantity that an expression can name.
struct Source {
  size_t size = 0;
  std::function<void(const View&, std::span<double>)> read;
};

// It writes `out`, either by `run` or by working out `formula` for each element.
struct Step {
  Values out;
  std::function<void(const View&, double* numbers)> run;
  // In muparser's syntax, with "_0", "_1" ... for the operands. Each has the size of `out`, or 1.
  std::string formula;
  std::vector<Values> operands;
};

struct Program {
  std::vector<Step> steps;
  Values result;
};

// All of a task's expressions.
struct Programs {
  // The result of a program, kept in the environment's state from step to step.
  struct Memory {
    size_t program;
    size_t offset;
    // Otherwise it stays as at the start of the episode.
    bool follows;
  };

  std::vector<Program> programs;
  size_t numbers = 0;
  // One that another reads comes before it.
  std::vector<Memory> memories;
  size_t memory_size = 0;
};

}  // namespace landfall::task::expression
