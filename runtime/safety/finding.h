#pragma once

#include <array>
#include <cstdio>

namespace landfall::runtime {

// The name and the message of a safety rule that has fired. The first one that is raised stays
// until Clear. It allocates nothing.
class Finding {
 public:
  // `reason` is the rule's name, and must be a string literal. `format` and `values` are as for
  // printf.
  template <typename... Values>
  void Raise(const char* reason, const char* format, Values... values) {
    if (is_raised()) return;
    reason_ = reason;
    std::snprintf(message_.data(), message_.size(), format, values...);
  }

  void Clear() {
    reason_ = "";
    message_[0] = 0;
  }

  [[nodiscard]] bool is_raised() const { return reason_[0] != 0; }
  [[nodiscard]] const char* reason() const { return reason_; }
  [[nodiscard]] const char* message() const { return message_.data(); }

 private:
  const char* reason_ = "";
  std::array<char, 320> message_{};
};

}  // namespace landfall::runtime
