#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mu {
class Parser;
}

namespace landfall::task::expression {

// Scalar arithmetic, compiled to muparser's byte code. Not thread-safe.
class Formula {
 public:
  struct Problem {
    size_t position;
    std::string message;
  };

  // Compiles `text`, in which the variables are named "_0", "_1" and so on.
  Formula(const std::string& text, size_t variables);
  Formula(Formula&&) noexcept;
  ~Formula();

  // The functions and constants that a formula may use.
  static std::vector<std::string> Names();

  // The syntax error, if there is one. A formula with an error must not be evaluated.
  [[nodiscard]] const std::optional<Problem>& problem() const { return problem_; }

  std::span<double> variables() { return variables_; }
  [[nodiscard]] double Evaluate() const;

 private:
  std::vector<double> variables_;
  std::unique_ptr<mu::Parser> parser_;
  std::optional<Problem> problem_;
};

}  // namespace landfall::task::expression
