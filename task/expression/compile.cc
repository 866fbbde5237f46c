// muparser handles only scalars. So this compiler finds the signals and the vector functions in an
// expression, makes each a step of its own, and leaves the arithmetic between them to muparser.
#include "task/expression/compile.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "task/expression/functions.h"
#include "task/quantities/quantities.h"

namespace landfall::task::expression {
namespace {

using Text = std::string_view;

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

Text Take(Text& rest, size_t count) {
  const Text taken = rest.substr(0, count);
  rest.remove_prefix(taken.size());
  return taken;
}

Text TakeWord(Text& rest) {
  return Take(rest, std::ranges::find_if_not(rest, IsWordCharacter) - rest.begin());
}

Text Unquoted(Text name) {
  const bool is_quoted =
      name.size() >= 2 && (name[0] == '\'' || name[0] == '"') && name.back() == name[0];
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

// The position at which a formula compares the result of a comparison, as "0 < x < 1" does, or
// npos.
size_t FindChainedComparison(Text formula) {
  // For each open bracket, whether the current operand of && || ?: or a comma has a comparison yet.
  std::vector<bool> has_compared = {false};
  for (size_t i = 0; i < formula.size(); ++i) {
    const char c = formula[i];
    if (c == '(') has_compared.push_back(false);
    if (c == ')' && has_compared.size() > 1) has_compared.pop_back();
    if (Text("&|?:,").find(c) != Text::npos) has_compared.back() = false;
    if (Text("<>=!").find(c) == Text::npos) continue;
    if (has_compared.back()) return i;
    has_compared.back() = true;
    if (formula.substr(i + 1).starts_with('=')) ++i;
  }
  return Text::npos;
}

// Builds one program. Every Text that it handles is a view into `whole_`, which is how an error
// finds its position.
class Compiler {
 public:
  Compiler(TermContext& context, Text whole, int depth)
      : context_(context), programs_(context.programs()), whole_(whole), depth_(depth) {}

  // Returns the program's index.
  absl::StatusOr<size_t> Run(Text text) && {
    ABSL_ASSIGN_OR_RETURN(program_.result, CompileArithmetic(text));
    if (programs_.programs.size() >= kMostPrograms)
      return Error(text,
                   absl::StrCat("a task may have at most ", kMostPrograms,
                                " expressions, counting each previous() and initial() as one"));
    programs_.programs.push_back(std::move(program_));
    return programs_.programs.size() - 1;
  }

 private:
  [[nodiscard]] absl::Status Error(Text at, std::string_view message) const {
    constexpr size_t kContext = 45;
    const size_t place = at.data() - whole_.data();
    const size_t first = place - std::min(place, kContext);
    std::string excerpt(whole_.substr(first, 2 * kContext));
    std::ranges::replace_if(excerpt, absl::ascii_isspace, ' ');
    return absl::InvalidArgumentError(absl::StrCat(message, "\n    ", PrintableText(excerpt),
                                                   "\n    ", std::string(place - first, ' '), "^"));
  }

  absl::StatusOr<Values> AddStep(Text at, size_t size, Step step) {
    if (size > kMostValues) {
      return Error(at, absl::StrCat("this vector is too large: it has ", size,
                                    " values, and the limit is ", kMostValues, " values"));
    }
    if (program_.steps.size() >= kMostSteps) {
      return Error(at, absl::StrCat("this expression is too large: the limit is ", kMostSteps,
                                    " parts, including those of the signals that it names"));
    }
    if (programs_.numbers + size > kMostNumbers) {
      return Error(
          at,
          absl::StrCat("the task's expressions are too large: together they may compute at most ",
                       kMostNumbers, " values"));
    }
    step.out = {std::exchange(programs_.numbers, programs_.numbers + size), size};
    return program_.steps.emplace_back(std::move(step)).out;
  }

  // Adds a step that calls write(view, numbers, out). `numbers` is the evaluator's whole buffer,
  // and `out` is the step's own part of it.
  template <typename Write>
  absl::StatusOr<Values> AddCallbackStep(Text at, size_t size, Write write) {
    const Values out{programs_.numbers, size};
    return AddStep(at, size,
                   {.run = [write = std::move(write), out](const View& view, double* numbers) {
                     write(view, numbers, out.In(numbers));
                   }});
  }

  absl::StatusOr<Values> CompileArithmetic(Text text) {
    if (depth_++ > kDeepestNesting)
      return Error(text, absl::StrCat("functions and signals may be nested ", kDeepestNesting,
                                      " deep at most"));
    Step step;
    // For each character of the formula, the place in the expression that it came from.
    std::vector<Text> origins;
    size_t size = 1;
    for (Text rest = text; !rest.empty();) {
      const Text start = rest;
      ABSL_ASSIGN_OR_RETURN(const std::optional<Values> operand, TakeToken(rest, step.formula));
      if (operand) {
        if (operand->size > 1 && size > 1 && operand->size != size)
          return Error(start, absl::StrCat("this has ", operand->size,
                                           " values, and what it is combined with has ", size));
        size = std::max(size, operand->size);
        absl::StrAppend(&step.formula, " _", step.operands.size(), " ");
        step.operands.push_back(*operand);
      }
      origins.resize(step.formula.size(), start);
    }
    --depth_;
    if (absl::StripAsciiWhitespace(step.formula) == "_0") return step.operands[0];
    if (const size_t second = FindChainedComparison(step.formula); second != Text::npos)
      return Error(origins[second],
                   "comparisons cannot be chained; for a range, write a < x && x < b");
    if (const Formula trial(step.formula, step.operands.size()); trial.problem()) {
      const auto& [position, message] = *trial.problem();
      return Error(position < origins.size() ? origins[position] : text.substr(text.size()),
                   message);
    }
    return AddStep(text, size, std::move(step));
  }

  // Consumes one token of `rest`. A signal or a vector function is compiled and returned as an
  // operand. Anything else is for muparser, and is appended to `formula`.
  absl::StatusOr<std::optional<Values>> TakeToken(Text& rest, std::string& formula) {
    const Text start = rest;
    if (!IsWordCharacter(rest[0])) {
      const bool compares =
          rest.size() > 1 && rest[1] == '=' && Text("<>=!").find(rest[0]) != Text::npos;
      if (rest[0] == '=' && !compares) return Error(rest, "to compare, write ==");
      if (rest[0] == '!' && !compares) return Error(rest, "to negate a condition, write not(...)");
      if (rest[0] == '[' || (rest[0] == '.' && absl::EndsWith(formula, ")"))) {
        return Error(rest, absl::EndsWith(formula, ")")
                               ? "to pick from a result, write join(a - b)[2]"
                               : "for a vector, write join(1, 2, 3)");
      }
      if (rest.starts_with("**")) return Error(rest, "for a power, write ^");
      if (rest[0] == '"' || rest[0] == '\'')
        return Error(rest, "a quoted name can only be a signal's argument, as in position('hand')");
      const Text symbol = Take(rest, compares ? 2 : 1);
      formula += absl::ascii_isspace(symbol[0]) ? " " : symbol;
      return std::nullopt;
    }
    const Text word = TakeWord(rest);
    if (absl::ascii_isdigit(word[0]) || std::ranges::count(formula_names_, word) > 0) {
      formula += word;
      // muparser allows no space between a function's name and its bracket.
      if (absl::StripLeadingAsciiWhitespace(rest).starts_with('('))
        rest = absl::StripLeadingAsciiWhitespace(rest);
      return std::nullopt;
    }
    ABSL_ASSIGN_OR_RETURN(const std::vector<Text> arguments, TakeArguments(rest));
    ABSL_ASSIGN_OR_RETURN(Values values, CompileName(word, arguments));
    while (rest.starts_with('[') || rest.starts_with('.')) {
      ABSL_ASSIGN_OR_RETURN(values, TakeSubscript(values, rest));
    }
    if (values.size == 0) return Error(start, "this has no values");
    return values;
  }

  absl::StatusOr<std::vector<Text>> TakeArguments(Text& rest) const {
    std::vector<Text> arguments;
    const Text call = absl::StripLeadingAsciiWhitespace(rest);
    if (!call.starts_with('(')) return arguments;
    int open = 0;
    char quote = 0;
    for (size_t i = 0, first = 1; i < call.size(); ++i) {
      const char c = call[i];
      if (quote != 0 || c == '\'' || c == '"') {
        quote = quote == 0 ? c : (quote == c ? '\0' : quote);
        continue;
      }
      open += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
      if (open > 1 || (open == 1 && c != ',')) continue;
      arguments.push_back(absl::StripAsciiWhitespace(call.substr(first, i - first)));
      first = i + 1;
      if (open > 0) continue;
      if (arguments.size() == 1 && arguments[0].empty()) arguments.clear();
      rest = call.substr(first);
      return arguments;
    }
    return Error(call, "this bracket is never closed");
  }

  // Consumes a subscript: [2], [1:], [:3] or [1:3], or .x, .y or .z of a vector of three values.
  absl::StatusOr<Values> TakeSubscript(Values whole, Text& rest) const {
    const Text start = rest;
    if (Take(rest, 1) == ".") {
      const Text axis = TakeWord(rest);
      const size_t index = axis.size() == 1 ? Text("xyz").find(axis) : Text::npos;
      if (whole.size == 3 && index != Text::npos) return Values{whole.offset + index, 1};
      return Error(start, absl::StrCat(".x, .y and .z pick from 3 values; this has ", whole.size,
                                       ", and [0] picks the first"));
    }
    const std::vector<Text> ends = absl::StrSplit(Take(rest, rest.find(']')), ':');
    size_t first = 0;
    size_t end = whole.size;
    const auto read = [&ends](size_t i, size_t& index) {
      return (ends.size() == 2 && absl::StripAsciiWhitespace(ends[i]).empty()) ||
             absl::SimpleAtoi(ends[i], &index);
    };
    bool fits = Take(rest, 1) == "]" && ends.size() <= 2 && read(0, first);
    if (ends.size() == 1) end = first + 1;
    fits = fits && (ends.size() == 1 || read(1, end)) && first < end && end <= whole.size;
    if (fits) return Values{whole.offset + first, end - first};
    return Error(start,
                 absl::StrCat("this has ", whole.size, " values; write [i] with i from 0 to ",
                              whole.size - 1, ", or [first:end], which leaves out the index end"));
  }

  absl::StatusOr<Values> CompileName(Text name, const std::vector<Text>& arguments) {
    const auto& signals = context_.table().signals;
    if (const auto own = std::ranges::find(signals, name, &SignalTable::NamedSignal::name);
        own != signals.end())
      return ReadSignal(name, *own, arguments);
    if (name == "join") return Join(name, arguments);
    if (name == "previous" || name == "initial") return CompileMemory(name, arguments);
    if (const auto found = std::ranges::find(Functions(), name, &Function::name);
        found != Functions().end())
      return Call(name, *found, arguments);
    if (const auto found = std::ranges::find(Quantities(), name, &Quantity::name);
        found != Quantities().end())
      return Read(name, *found, arguments);
    std::vector<std::string> known = ReservedNames();
    for (const SignalTable::VariableSlice& variable : context_.table().variables) {
      if (variable.name == name)
        return arguments.empty() ? ReadVariable(name, variable)
                                 : Error(name, absl::StrCat(name, " takes no arguments"));
      known.push_back(variable.name);
    }
    for (const SignalTable::NamedSignal& signal : signals) known.push_back(signal.name);
    if (name == "and" || name == "or") return Error(name, "write && for 'and', and || for 'or'");
    return Error(name, absl::StrCat("there is no signal or function ", Quoted(name), "; ",
                                    Suggest(name, known)));
  }

  absl::StatusOr<Values> ReadVariable(Text name, const SignalTable::VariableSlice& variable) {
    return AddCallbackStep(
        name, variable.size,
        [start = variable.start](const View& view, double*, std::span<double> out) {
          std::copy_n(&view.variables[start], out.size(), out.begin());
        });
  }

  absl::StatusOr<Values> ReadSignal(Text name, const SignalTable::NamedSignal& signal,
                                    const std::vector<Text>& arguments) {
    if (signal.text.empty())
      return Error(
          name,
          "only observations can read a sensor; for forces, use contact_force or contact_wrench");
    if (!arguments.empty()) return Error(name, absl::StrCat(name, " takes no arguments"));
    if (const auto known = inlined_.find(signal.name); known != inlined_.end())
      return known->second;
    const Text outer = std::exchange(whole_, signal.text);
    ABSL_ASSIGN_OR_RETURN(const Values values, CompileArithmetic(signal.text));
    whole_ = outer;
    return inlined_[signal.name] = values;
  }

  absl::StatusOr<Values> Read(Text name, const Quantity& definition,
                              const std::vector<Text>& arguments) {
    if (arguments.size() < definition.fewest_names || arguments.size() > definition.most_names) {
      return Error(name, definition.most_names == 0
                             ? absl::StrCat(name, " takes no arguments")
                             : absl::StrCat("wrong number of arguments; write ", name, "(",
                                            definition.arguments, ")"));
    }
    Quantity::Names names(arguments.size());
    std::ranges::transform(arguments, names.begin(), Unquoted);
    absl::StatusOr<Source> source = definition.bind(context_, names);
    if (!source.ok())
      return Error(arguments.empty() ? name : arguments[0], source.status().message());
    return AddCallbackStep(
        name, source->size,
        [read = std::move(source->read)](const View& view, double*, std::span<double> out) {
          read(view, out);
        });
  }

  absl::StatusOr<Values> Call(Text name, const Function& function,
                              const std::vector<Text>& arguments) {
    if (arguments.size() != function.sizes.size())
      return Error(name, absl::StrCat("wrong number of arguments; write ", name, "(",
                                      function.arguments, ")"));
    std::array<Values, 2> inputs{};
    for (size_t i = 0; i < arguments.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(inputs[i], CompileArithmetic(arguments[i]));
      if (function.sizes[i] != 0 && inputs[i].size != function.sizes[i])
        return Error(arguments[i], absl::StrCat("this has ", inputs[i].size, " values, and ", name,
                                                " needs ", function.sizes[i]));
    }
    return AddCallbackStep(
        name, function.result_size,
        [apply = function.apply, inputs](const View&, double* numbers, std::span<double> out) {
          apply(inputs[0].In(numbers), inputs[1].In(numbers), out.data());
        });
  }

  absl::StatusOr<Values> Join(Text name, const std::vector<Text>& arguments) {
    std::vector<Values> parts;
    size_t size = 0;
    for (const Text argument : arguments) {
      ABSL_ASSIGN_OR_RETURN(parts.emplace_back(), CompileArithmetic(argument));
      size += parts.back().size;
    }
    return AddCallbackStep(name, size,
                           [parts](const View&, double* numbers, std::span<double> out) {
                             auto next = out.begin();
                             for (const Values part : parts)
                               next = std::ranges::copy(part.In(numbers), next).out;
                           });
  }

  absl::StatusOr<Values> CompileMemory(Text name, const std::vector<Text>& arguments) {
    if (arguments.size() != 1)
      return Error(name, absl::StrCat("wrong number of arguments; write ", name, "(v)"));
    ABSL_ASSIGN_OR_RETURN(const size_t program,
                          Compiler(context_, whole_, depth_).Run(arguments[0]));
    const size_t size = programs_.programs[program].result.size;
    const size_t offset = std::exchange(programs_.memory_size, programs_.memory_size + size);
    programs_.memories.push_back({program, offset, /*follows=*/name == "previous"});
    return AddCallbackStep(name, size, [offset](const View& view, double*, std::span<double> out) {
      std::copy_n(&view.remembered[offset], out.size(), out.begin());
    });
  }

  TermContext& context_;
  Programs& programs_;
  Text whole_;
  int depth_;
  const std::vector<std::string> formula_names_ = Formula::Names();
  Program program_;
  std::map<std::string, Values> inlined_;
};

}  // namespace

Expression Compile(TermContext& context, std::string_view name) {
  const std::string text = context.Text(name);
  if (text.size() > kLongestText) {
    context.Reject(name,
                   absl::StrCat("has ", text.size(), " characters; the limit is ", kLongestText));
    return {};
  }
  const absl::StatusOr<size_t> program = Compiler(context, text, 0).Run(text);
  if (program.ok()) return {*program, context.programs().programs[*program].result.size};
  context.Reject(name, program.status().message());
  return {};
}

std::function<double(const View&)> CompileNumber(TermContext& context, std::string_view name) {
  const Expression expression = Compile(context, name);
  if (expression.size != 1) {
    context.Reject(
        name,
        absl::StrCat("gives ", expression.size,
                     " values, and must give one; put it in sum(), mean(), norm() or largest()"));
  }
  return [expression](const View& view) { return expression(view)[0]; };
}

Condition CompileCondition(TermContext& context, std::string_view name) {
  return [value = CompileNumber(context, name)](const View& view) { return value(view) != 0; };
}

std::vector<std::string> ReservedNames() {
  std::vector<std::string> names = Formula::Names();
  names.insert(names.end(), {"join", "previous", "initial"});
  for (const Function& function : Functions()) names.emplace_back(function.name);
  for (const Quantity& source : Quantities()) names.push_back(source.name);
  return names;
}

}  // namespace landfall::task::expression
