// The built-in functions that take whole vectors. Those that work on each element are in
// formula.cc.
#pragma once

#include <span>
#include <vector>

namespace landfall::task::expression {

struct Function {
  using In = std::span<const double>;

  const char* name;
  const char* arguments;
  const char* doc;
  // The required size of each of the one or two arguments. 0 allows any size.
  std::vector<size_t> sizes;
  size_t result_size;
  void (*apply)(In first, In second, double* result);
};

const std::vector<Function>& Functions();

}  // namespace landfall::task::expression
