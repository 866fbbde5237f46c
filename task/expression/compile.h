#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "task/expression/evaluator.h"
#include "task/term_context.h"

namespace landfall::task::expression {

inline constexpr size_t kLongestText = 4096;
inline constexpr int kDeepestNesting = 32;
// Limits for one expression, including the signals that it names: its steps, and the size of any
// vector.
inline constexpr size_t kMostSteps = 1024;
inline constexpr size_t kMostValues = 16384;
// Limits for a whole task: its programs, and the values that all their steps write.
inline constexpr size_t kMostPrograms = 2048;
inline constexpr size_t kMostNumbers = size_t{1} << 20;

struct Expression {
  std::span<const double> operator()(const View& view) const {
    return view.evaluator->Run(program, view);
  }

  size_t program = 0;
  size_t size = 1;
};

// Compiles the term's text parameter `name`. An error is reported to `context`, with a caret under
// its place in the text.
Expression Compile(TermContext& context, std::string_view name);
// Like Compile, for an expression that must give a single number.
std::function<double(const View&)> CompileNumber(TermContext& context, std::string_view name);
// Like CompileNumber, for a condition, which holds when it is not 0.
Condition CompileCondition(TermContext& context, std::string_view name);

// The names of all built-in functions, constants and signals.
std::vector<std::string> ReservedNames();

}  // namespace landfall::task::expression
