// Prints the tables of docs/performance.md from a GoogleTest program.
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace landfall {

// A Markdown table. It is not thread-safe.
class Table {
 public:
  explicit Table(const std::vector<std::string>& headings) {
    AddRow(headings);
    text_ += "|";
    for (size_t column = 0; column < headings.size(); ++column) text_ += "---|";
    text_ += "\n";
  }

  void AddRow(const std::vector<std::string>& cells) {
    absl::StrAppend(&text_, "| ", absl::StrJoin(cells, " | "), " |\n");
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Keeps standard output for the tables, and prints them after the last test, because several tests
// may fill one table. GoogleTest's own lines go to standard error.
class Tables : public testing::Environment {
 public:
  // Call it before main starts. The table lives until the tests have ended.
  static Table& Add(const std::vector<std::string>& headings) {
    static auto* const all = static_cast<Tables*>(testing::AddGlobalTestEnvironment(new Tables));
    return all->tables_.emplace_back(headings);
  }

  void TearDown() override {
    for (const Table& table : tables_) dprintf(output_, "\n%s", table.text().c_str());
  }

 private:
  Tables() { dup2(STDERR_FILENO, STDOUT_FILENO); }

  const int output_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  std::deque<Table> tables_;
};

}  // namespace landfall
