#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace landfall::csv {

inline constexpr size_t kLongestLine = size_t{1} << 20;
inline constexpr int kMostTitleLines = 1000;

// An error in reading a table. Its message names the file, and the line if there is one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whether `a` and `b` are equal, ignoring letter case.
bool SameLetters(std::string_view a, std::string_view b);
// Formats `text` for a message: in single quotes, truncated if long, and without control
// characters.
std::string Shown(std::string_view text);

// Reads a table row by row as people save it: with a BOM, any line ends, title and blank rows,
// quotes, decimal commas, and commas, semicolons, tabs, bars or spaces between the cells. A quoted
// cell must stay on its line, and has two quotes for each one in it. Any call may throw Error.
class Reader {
 public:
  using Cells = std::span<const std::string_view>;

  struct Line {
    long number;
    std::string text;
  };

  explicit Reader(std::string path);
  // Reads a file that is already in memory. `contents` must outlive the reader.
  Reader(std::string path, std::string_view contents);

  // Skips lines until one satisfies `is_header` when split at one of the separators, which is then
  // used for every row. The header may start with '#'. Returns false if there is none.
  bool FindHeader(const std::function<bool(Cells)>& is_header);
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

  // For a table without a header, just after FindHeader has found its first row: makes NextRow
  // start with that row, and gives the columns these names for messages.
  void TreatHeaderAsRow(std::vector<std::string> names);

  [[nodiscard]] long header_line() const { return header_line_; }

  // Returns false at the end. A last row that a crash has cut short is left out: see `omissions`.
  bool NextRow();
  [[nodiscard]] long line_number() const { return line_number_; }
  [[nodiscard]] std::string_view Text(size_t column) const { return cells_[column]; }
  // The cell as a number, which may be NaN or infinite, or nullopt if it is not a number.
  std::optional<double> TryNumber(size_t column);
  // The cell as a number. Throws Error unless it is a finite number.
  double Number(size_t column);

  // The lines so far that start with '#'.
  [[nodiscard]] const std::vector<std::string>& comments() const { return comments_; }
  // The titles and comments before the first row, without '#', up to 1 MiB of them.
  [[nodiscard]] const std::vector<Line>& preamble() const { return preamble_; }
  // Splits a line of the preamble into cells, as a row is split.
  [[nodiscard]] std::vector<std::string> CellsOf(const Line& line) const;

  // The number of the last line, if it was left out for being cut short.
  [[nodiscard]] std::optional<long> cut_line() const { return cut_line_; }
  // A message for each kind of row that was left out so far: a truncated last row, and rows that
  // start with '#'.
  [[nodiscard]] std::vector<std::string> omissions() const;

  [[noreturn]] void Fail(const std::string& message) const { FailAt(line_number_, message); }
  [[noreturn]] void FailAt(long line, const std::string& message) const;

 private:
  bool NextLine();
  void AddToPreamble();
  void SkipComment();

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  // What has been read of the file, and where its next line starts.
  std::string buffer_;
  size_t next_ = 0;
  // The current line, as a view into `buffer_`.
  std::string_view line_;
  // The current row's cells, as views into `buffer_`, or into `unquoted_` if they were quoted.
  std::vector<std::string_view> cells_;
  std::string unquoted_;
  long line_number_ = 0;
  bool line_has_end_ = true;
  bool repeats_line_ = false;
  char separator_ = ',';
  // The file's decimal mark, '.' or ',', or 0 until a number with one has been read.
  char decimal_mark_ = 0;
  std::vector<std::string> header_;
  long header_line_ = 0;
  std::vector<std::string> comments_;
  std::vector<Line> preamble_;
  size_t preamble_bytes_ = 0;
  bool has_had_row_ = false;
  std::optional<long> cut_line_;
  long commented_rows_ = 0;
  long first_commented_row_ = 0;
};

}  // namespace landfall::csv
