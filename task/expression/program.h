#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "task/term.h"

namespace landfall::task::expression {

// A slice of an Evaluator's buffer of numbers.
struct Values {
  size_t offset = 0;
  size_t size = 0;

  [[nodiscard]] std::span<double> In(double* numbers) const { return {numbers + offset, size}; }
};

// One step of a program. It writes `out`, either by calling `run` or, if `run` is empty, by
// evaluating `formula` for each element.
struct Step {
  Values out;
  std::function<void(const View&, double* numbers)> run;
  // The formula is in muparser's syntax, with "_0", "_1" and so on for the operands. Each operand
  // has the size of `out`, or the size 1.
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
    // True for previous(), which is updated at every step. False for initial(), which keeps its
    // value from the start of the episode.
    bool follows;
  };

  std::vector<Program> programs;
  // The size of an Evaluator's buffer.
  size_t numbers = 0;
  // A memory comes before any memory whose program reads it.
  std::vector<Memory> memories;
  size_t memory_size = 0;
};

}  // namespace landfall::task::expression
