#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "task/expression/evaluator.h"
#include "task/term_context.h"

namespace landfall::task::expression {

inline constexpr size_t kLongestText = 4096;
inline constexpr int kDeepestNesting = 32;
// Of one expression with the signals that it names.
inline constexpr size_t kMostSteps = 1024;
inline constexpr size_t kMostValues = 16384;
// Of a whole task.
inline constexpr size_t kMostPrograms = 2048;
inline constexpr size_t kMostNumbers = size_t{1} << 20;

struct Expression {
  std::span<const double> operator()(const View& view) const {
    return view.evaluator->Run(program, view);
  }

  size_t program = 0;
  size_t size = 1;
};

// Of the term's text parameter `name`. A problem goes to the context, with a mark under its place.
Expression Compile(TermContext& context, std::string_view name);
// The same for one that must give a single number.
std::function<double(const View&)> CompileNumber(TermContext& context, std::string_view name);

// Every name that the language has.
std::vector<std::string> ReservedNames();

}  // namespace landfall::task::expression
