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

std::string_view Trimmed(std::string_view text) {
  const auto is_padding = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '"';
  };
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

// A spreadsheet's error in the first cell must not hide its row.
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
    Fail("is not UTF-8 text; save it as that, not as UTF-16 or a workbook");
  if (const std::string_view text = Trimmed(line_); IsComment(text)) {
    // None is dropped, since any may say that the motors were off.
    if (comments_.size() == kMostComments) Fail("is past the limit of 100,000 comment lines");
    comments_.emplace_back(Trimmed(text.substr(1, kLongestComment)));
  }
  return true;
}

void Reader::Split(std::string_view line) {
  cells_.clear();
  size_t start = 0;
  bool is_quoted = false;
  for (size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') is_quoted = !is_quoted;
    if (i < line.size() && (is_quoted || line[i] != separator_)) continue;
    if (separator_ != ' ' || i > start) cells_.push_back(Trimmed(line.substr(start, i - start)));
    start = i + 1;
  }
}

bool Reader::FindHeader(const std::function<bool(Cells)>& is_header) {
  while (line_number_ < kMostTitleLines && NextLine()) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      separator_ = separator;
      Split(line_.substr(line_.starts_with('#') ? 1 : 0));
      while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
      if (cells_.size() < 2 || !is_header(cells_)) continue;
      header_.assign(cells_.begin(), cells_.end());
      return true;
    }
  }
  return false;
}

bool Reader::NextRow() {
  while (NextLine()) {
    if (IsComment(Trimmed(line_))) continue;
    Split(line_);
    if (std::ranges::all_of(cells_, &std::string_view::empty)) continue;
    while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == header_.size()) return true;
    if (cells_.size() < header_.size() && !line_has_end_) return false;
    Fail("has " + std::to_string(cells_.size()) + " values, and the header has " +
         std::to_string(header_.size()));
  }
  return false;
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
         decimal_mark_ + "' in them; use one decimal mark, and nothing between thousands");
  return value;
}

double Reader::Number(size_t column) {
  const std::optional<double> value = TryNumber(column);
  if (value && std::isfinite(*value)) return *value;
  Fail(Shown(header_[column]) + " is " + Shown(cells_[column]) + ", not a finite number");
}

void Reader::Fail(const std::string& message) const {
  throw Error(path_ + ":" + std::to_string(line_number_) + ": " + message);
}

}  // namespace landfall::csv
