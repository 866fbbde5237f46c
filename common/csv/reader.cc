#include "common/csv/reader.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace landfall::csv {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 16;
constexpr size_t kLongestShown = 60;
constexpr size_t kMostComments = 100'000;
constexpr size_t kLongestComment = 1000;

std::string_view Trimmed(std::string_view text, std::string_view padding = " \t") {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(padding)));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// A spreadsheet puts a comment in quotes if it has a separator.
std::string_view WithoutOuterQuotes(std::string_view line) { return Trimmed(line, " \t\""); }

// The position of the quote that closes the one at `open`, or npos if there is none.
size_t ClosingQuote(std::string_view line, size_t open) {
  size_t at = line.find('"', open + 1);
  while (at != std::string_view::npos && line.substr(at + 1).starts_with('"'))
    at = line.find('"', at + 2);
  return at;
}

// Splits `line` into `cells`. A quote is special only at the start of a cell. Returns false if such
// a quote is not closed.
bool Split(std::string_view line, char separator, std::string& unquoted,
           std::vector<std::string_view>& cells) {
  cells.clear();
  unquoted.clear();
  // `unquoted` must not reallocate while the cells point into it.
  unquoted.reserve(line.size());
  bool is_closed = true;
  for (size_t start = 0; start <= line.size();) {
    start = std::min(line.size(), line.find_first_not_of(separator == '\t' ? " " : " \t", start));
    if (separator == ' ' && start == line.size()) break;
    const bool opens = line.substr(start).starts_with('"');
    const size_t close = opens ? ClosingQuote(line, start) : start;
    is_closed = is_closed && close != std::string_view::npos;
    const size_t end = std::min(line.size(), line.find(separator, close));
    std::string_view cell = line.substr(start, end - start);
    if (opens) {
      const size_t first = unquoted.size();
      for (size_t i = start + 1; i < end; ++i) {
        if (i != close) unquoted += line[i];
        if (i < close && line[i] == '"') ++i;
      }
      cell = std::string_view(unquoted).substr(first);
    }
    cells.push_back(Trimmed(cell));
    start = end + 1;
  }
  return is_closed;
}

// In a header whose separator is a space, "time [s]" is still one column.
std::vector<std::string> WithBracketsJoined(std::span<const std::string_view> cells) {
  std::vector<std::string> names;
  for (const std::string_view cell : cells) {
    if (names.empty() || cell.find_first_of("[(") != 0) {
      names.emplace_back(cell);
    } else {
      names.back().append(" ").append(cell);
    }
  }
  return names;
}

// A line that starts with a spreadsheet error such as #N/A is a row, and must not be skipped.
bool IsComment(std::string_view line) {
  constexpr std::array kErrors = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                  "#NUM!",   "#REF!", "#VALUE!"};
  return line.starts_with('#') && std::ranges::none_of(kErrors, [line](const char* error) {
           return line.starts_with(error);
         });
}

}  // namespace

bool SameLetters(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string Shown(std::string_view text) {
  std::string shown(text.substr(0, kLongestShown));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, '?');
  return "'" + shown + (text.size() > kLongestShown ? "...'" : "'");
}

Reader::Reader(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe"), std::fclose) {
  if (file_ == nullptr) throw Error("cannot read " + path_ + ": " + std::strerror(errno));
}

Reader::Reader(std::string path, std::string_view contents)
    : path_(std::move(path)),
      file_(fmemopen(const_cast<char*>(contents.data()), contents.size(), "r"), std::fclose) {
  if (file_ == nullptr) throw Error("cannot read " + path_ + ": " + std::strerror(errno));
}

bool Reader::NextLine() {
  const auto is_end = [](char letter) { return letter == '\n' || letter == '\r'; };
  size_t end = next_;
  for (;;) {
    end = std::find_if(buffer_.data() + end, buffer_.data() + buffer_.size(), is_end) -
          buffer_.data();
    if (end - next_ > kLongestLine) Fail("the next line is longer than the limit of 1 MiB");
    // One more byte tells whether "\n" follows "\r".
    if (end + 1 < buffer_.size() || std::feof(file_.get()) != 0) break;
    buffer_.erase(0, next_);
    end -= std::exchange(next_, 0);
    const size_t kept = buffer_.size();
    buffer_.resize(kept + kChunkBytes);
    buffer_.resize(kept + std::fread(&buffer_[kept], 1, kChunkBytes, file_.get()));
    if (std::ferror(file_.get()) != 0)
      throw Error("cannot read " + path_ + ": " + std::strerror(errno));
  }
  if (next_ >= buffer_.size()) return false;
  line_ = std::string_view(buffer_).substr(next_, end - next_);
  line_has_end_ = end < buffer_.size();
  next_ = std::min(buffer_.size(), end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
  if (++line_number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.remove_prefix(3);
  if (line_.find('\0') != std::string_view::npos)
    Fail("this is not UTF-8 text; save the file as UTF-8 CSV, not as UTF-16 or a workbook");
  if (const std::string_view text = WithoutOuterQuotes(line_); IsComment(text)) {
    // Too many comments are an error, and none is dropped, since any of them may say that the
    // motors were off.
    if (comments_.size() == kMostComments)
      Fail("the file has more than the limit of 100,000 comment lines");
    comments_.emplace_back(WithoutOuterQuotes(text.substr(1, kLongestComment)));
  }
  return true;
}

void Reader::AddToPreamble() {
  std::string_view text = Trimmed(line_);
  if (text.starts_with('#')) text.remove_prefix(1);
  preamble_bytes_ += text.size();
  if (!text.empty() && preamble_bytes_ <= kLongestLine)
    preamble_.push_back({line_number_, std::string(text)});
}

std::vector<std::string> Reader::CellsOf(const Line& line) const {
  std::string unquoted;
  std::vector<std::string_view> cells;
  Split(line.text, separator_, unquoted, cells);
  return {cells.begin(), cells.end()};
}

bool Reader::FindHeader(const std::function<bool(Cells)>& is_header) {
  while (line_number_ < kMostTitleLines && NextLine()) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      separator_ = separator;
      Split(line_.substr(line_.starts_with('#') ? 1 : 0), separator_, unquoted_, cells_);
      while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
      std::vector<std::string> names(cells_.begin(), cells_.end());
      if (separator == ' ') names = WithBracketsJoined(cells_);
      if (names.size() < 2 || !is_header(std::vector<std::string_view>(names.begin(), names.end())))
        continue;
      header_ = std::move(names);
      header_line_ = line_number_;
      return true;
    }
    AddToPreamble();
  }
  return false;
}

// A comment may really be a row whose first cell starts with '#', so comments that look like rows
// are counted for omissions().
void Reader::SkipComment() {
  if (!has_had_row_) AddToPreamble();
  Split(line_, separator_, unquoted_, cells_);
  const auto starts_number = [](std::string_view cell) {
    return cell.find_first_of("0123456789+-.") == 0;
  };
  if (cells_.size() == header_.size() && std::ranges::any_of(cells_, starts_number) &&
      commented_rows_++ == 0)
    first_commented_row_ = line_number_;
}

void Reader::TreatHeaderAsRow(std::vector<std::string> names) {
  header_ = std::move(names);
  repeats_line_ = true;
}

bool Reader::NextRow() {
  while (std::exchange(repeats_line_, false) || NextLine()) {
    if (IsComment(WithoutOuterQuotes(line_))) {
      SkipComment();
      continue;
    }
    const bool is_closed = Split(line_, separator_, unquoted_, cells_);
    if (std::ranges::all_of(cells_, &std::string_view::empty)) continue;
    has_had_row_ = true;
    while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == header_.size() && is_closed) return true;
    if (cells_.size() <= header_.size() && !line_has_end_) {
      cut_line_ = line_number_;
      return false;
    }
    if (!is_closed)
      Fail("the quote before " + Shown(cells_.back()) +
           " is not closed; a cell must stay on its line");
    Fail("the row has " + std::to_string(cells_.size()) + " values, and the header has " +
         std::to_string(header_.size()));
  }
  return false;
}

std::vector<std::string> Reader::omissions() const {
  std::vector<std::string> messages;
  if (commented_rows_ > 0)
    messages.push_back(path_ + ":" + std::to_string(first_commented_row_) +
                       ": a row that starts with '#' is a comment; that leaves out " +
                       std::to_string(commented_rows_) + (commented_rows_ == 1 ? " row" : " rows"));
  if (cut_line_)
    messages.push_back(path_ + ":" + std::to_string(*cut_line_) +
                       ": the last row is cut short, so 1 row is left out");
  return messages;
}

std::optional<double> Reader::TryNumber(size_t column) {
  std::string_view text = cells_[column];
  if (text.starts_with('+')) text.remove_prefix(1);
  std::array<char, 64> digits{};
  if (text.size() > digits.size()) return std::nullopt;
  char mark = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',' || text[i] == '.') mark = text[i];
    digits[i] = text[i] == ',' ? '.' : text[i];
  }
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + text.size(), value);
  if (error != std::errc() || end != digits.data() + text.size()) return std::nullopt;
  if (decimal_mark_ == 0) decimal_mark_ = mark;
  if (mark != 0 && mark != decimal_mark_)
    Fail(Shown(header_[column]) + " is " + Shown(text) + ", and earlier numbers have '" +
         decimal_mark_ + "' in them; use one decimal mark, and no thousands separators");
  return value;
}

double Reader::Number(size_t column) {
  const std::optional<double> value = TryNumber(column);
  if (value && std::isfinite(*value)) return *value;
  Fail(Shown(header_[column]) + " is " + Shown(cells_[column]) + ", not a finite number");
}

void Reader::FailAt(long line, const std::string& message) const {
  throw Error(path_ + ":" + std::to_string(line) + ": " + message);
}

}  // namespace landfall::csv
