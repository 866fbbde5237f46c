#include <algorithm>

#include "absl/strings/str_cat.h"
#include "task/expression/compile.h"
#include "task/term.h"
#include "task/term_context.h"

namespace landfall::task {
namespace {

// A single number fills the whole variable.
auto Assignment(TermContext& context, const char* parameter, size_t size) {
  const expression::Expression value = expression::Compile(context, parameter);
  if (value.size != 1 && value.size != size) {
    context.Reject(parameter, absl::StrCat("gives ", value.size,
                                           " values, and the variable's `size` is ", size));
  }
  return [value](const View& view, std::span<double> out) {
    const std::span<const double> values = value(view);
    for (size_t i = 0; i < out.size(); ++i) out[i] = values[values.size() > 1 ? i : 0];
  };
}

}  // namespace

Definition<Variable> VariableTerm() {
  using enum Parameter::Kind;
  return {
      "variable",
      "A value that the task keeps from one control step to the next, such as a counter, a latch "
      "or a timer.",
      {{"update", kText, "",
        "An expression that gives the new value after each control step, before anything else is "
        "judged. It reads the new values of the variables listed before this one, and the old "
        "values of the rest."},
       {"initial", kText, "0", "An expression that gives the value at the start of an episode."},
       {"size", kNumber, "1", "The number of values in the variable.", {1, 1024}}},
      [](TermContext& context) -> Variable {
        const size_t size = context.Count("size");
        return {size, Assignment(context, "initial", size), Assignment(context, "update", size)};
      }};
}

}  // namespace landfall::task
