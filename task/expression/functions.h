// The functions of expressions that take whole vectors.
#pragma once

#include <span>
#include <vector>

namespace landfall::task::expression {

struct Function {
  using In = std::span<const double>;

  const char* name;
  const char* arguments;
  const char* doc;
  // Of one or two arguments. 0 allows any size.
  std::vector<size_t> sizes;
  size_t result_size;
  void (*apply)(In first, In second, double* result);
};

const std::vector<Function>& Functions();

}  // namespace landfall::task::expression
