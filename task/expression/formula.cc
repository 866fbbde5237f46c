#include "task/expression/formula.h"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"

namespace landfall::task::expression {
namespace {

std::unique_ptr<mu::Parser> MakeParser() {
  auto parser = std::make_unique<mu::Parser>();
  parser->ClearConst();
  parser->DefineConst("pi", std::numbers::pi);
  parser->ClearFun();
  using One = double (*)(double);
  using Two = double (*)(double, double);
  for (const auto& [name, function] : std::initializer_list<std::pair<const char*, One>>{
           {"abs", std::fabs},
           {"sqrt", std::sqrt},
           {"exp", std::exp},
           {"log", std::log},
           {"sin", std::sin},
           {"cos", std::cos},
           {"tan", std::tan},
           {"asin", std::asin},
           {"acos", std::acos},
           {"atan", std::atan},
           {"tanh", std::tanh},
           {"floor", std::floor},
           {"sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
           {"not", [](double x) { return x == 0 ? 1.0 : 0.0; }}}) {
    parser->DefineFun(name, function);
  }
  // Unlike fmin and fmax, these keep a NaN, so that it ends the episode.
  for (const auto& [name, function] : std::initializer_list<std::pair<const char*, Two>>{
           {"atan2", std::atan2},
           {"min", [](double a, double b) { return a < b || std::isnan(a) ? a : b; }},
           {"max", [](double a, double b) { return a > b || std::isnan(a) ? a : b; }},
           {"mod", [](double a, double b) { return a - b * std::floor(a / b); }}}) {
    parser->DefineFun(name, function);
  }
  parser->DefineFun(
      "clip", +[](double x, double low, double high) { return std::min(std::max(x, low), high); });
  return parser;
}

// Describes a syntax error. muparser's own messages would show the placeholders _0, _1 and so on,
// which the user never wrote.
std::string Explain(const mu::ParserError& error) {
  switch (error.GetCode()) {
    case mu::ecUNEXPECTED_EOF:
    case mu::ecEMPTY_EXPRESSION:
      return "a value is missing";
    case mu::ecMISSING_PARENS:
      return "a ')' is missing";
    case mu::ecTOO_MANY_PARAMS:
      return error.GetToken() + " has too many arguments";
    case mu::ecTOO_FEW_PARAMS:
      return error.GetToken() +
             (error.GetToken() == "min" || error.GetToken() == "max"
                  ? " takes two arguments; over a vector, write smallest or largest"
                  : " has too few arguments");
    case mu::ecMISSING_ELSE_CLAUSE:
      return "a '?' needs a ':'";
    default:
      return "syntax error: this does not fit here; the operators are + - * / ^ < <= > >= == != && "
             "|| ?:";
  }
}

}  // namespace

Formula::Formula(const std::string& text, size_t variables)
    : variables_(variables), parser_(MakeParser()) {
  try {
    for (size_t i = 0; i < variables; ++i) parser_->DefineVar(absl::StrCat("_", i), &variables_[i]);
    parser_->SetExpr(text);
    // muparser compiles an expression at its first evaluation.
    parser_->Eval();
    if (parser_->GetNumResults() != 1)
      problem_ = {text.find(','), "for several values, write join(a, b)"};
  } catch (const mu::ParserError& error) {
    problem_ = {error.GetPos() < 0 ? text.size() : static_cast<size_t>(error.GetPos()),
                Explain(error)};
  }
}

Formula::Formula(Formula&&) noexcept = default;
Formula::~Formula() = default;

std::vector<std::string> Formula::Names() {
  const std::unique_ptr<mu::Parser> parser = MakeParser();
  std::vector<std::string> names = {"pi"};
  for (const auto& [name, function] : parser->GetFunDef()) names.push_back(name);
  return names;
}

double Formula::Evaluate() const { return parser_->Eval(); }

}  // namespace landfall::task::expression
