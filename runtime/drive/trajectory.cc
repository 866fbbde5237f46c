#include "runtime/drive/trajectory.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>

#include "runtime/drive/error.h"

namespace landfall::drive {
namespace {

constexpr size_t kMostBytes = size_t{1} << 30;
constexpr size_t kMostCells = 4096;
constexpr size_t kLongestQuote = 60;
constexpr int kMostTitleLines = 100;
constexpr int kTime = -1;

std::string Quoted(std::string_view text) {
  std::string shown(text.substr(0, kLongestQuote));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, '?');
  return "'" + shown + (text.size() > kLongestQuote ? "...'" : "'");
}

bool SameLetters(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

// Without spaces and quotes around them, and without the empty ones that spreadsheets put last.
std::vector<std::string_view> Cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  for (size_t start = 0; start <= line.size() && cells.size() < kMostCells;) {
    const size_t end = std::min(line.find(separator, start), line.size());
    std::string_view cell = line.substr(start, end - start);
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(" \t\"")));
    cells.push_back(cell.substr(0, cell.find_last_not_of(" \t\"") + 1));
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// A file line by line, whatever its line ends.
class Lines {
 public:
  explicit Lines(std::string path) : path_(std::move(path)) {
    std::error_code failure;
    const size_t size = std::filesystem::file_size(path_, failure);
    if (failure || size > kMostBytes)
      throw BadInput(path_ + ": " + (failure ? failure.message() : "a trajectory may have 1 GiB"));
    text_.resize(size);
    if (!std::ifstream(path_, std::ios::binary)
             .read(text_.data(), static_cast<std::streamsize>(size)))
      throw BadInput("cannot read " + path_);
    if (text_.find('\0') != std::string::npos)
      throw BadInput(path_ + " is not UTF-8 text; save it as that, not as UTF-16 or a workbook");
    if (text_.starts_with("\xEF\xBB\xBF")) next_ = 3;
  }

  // Passes over comments.
  std::optional<std::string_view> Next() {
    while (next_ < text_.size()) {
      const size_t end = std::min(text_.find_first_of("\r\n", next_), text_.size());
      const std::string_view line = std::string_view(text_).substr(next_, end - next_);
      next_ = end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
      ++number_;
      if (!line.starts_with('#')) return line;
    }
    return std::nullopt;
  }

  [[noreturn]] void Fail(const std::string& message) const {
    throw BadInput(path_ + ":" + std::to_string(number_) + ": " + message);
  }

 private:
  std::string path_;
  std::string text_;
  size_t next_ = 0;
  int number_ = 0;
};

struct Header {
  char separator;
  // By column: a joint, or kTime.
  std::vector<int> columns;
};

int ColumnOf(std::string_view name, std::span<const LandfallJoint> joints, const Lines& lines) {
  if (SameLetters(name, "time_s")) return kTime;
  auto found = std::ranges::find(joints, name, &LandfallJoint::name);
  if (found == joints.end())
    found = std::ranges::find_if(
        joints, [name](const LandfallJoint& joint) { return SameLetters(name, joint.name); });
  if (found != joints.end()) return static_cast<int>(found - joints.begin());
  std::string names;
  for (const LandfallJoint& joint : joints) names.append(", ").append(joint.name);
  lines.Fail("the column " + Quoted(name) + " is none of time_s" + names);
}

Header ReadHeader(const std::string& path, std::span<const LandfallJoint> joints, Lines& lines) {
  std::optional<std::string_view> line = lines.Next();
  for (int titles = 0; line && titles < kMostTitleLines; line = lines.Next(), ++titles) {
    for (const char separator : {',', ';', '\t', '|'}) {
      const std::vector<std::string_view> names = Cells(*line, separator);
      if (names.size() < 2 || std::ranges::none_of(names, [](std::string_view name) {
            return SameLetters(name, "time_s");
          }))
        continue;
      Header header{separator};
      for (const std::string_view name : names) {
        const int column = ColumnOf(name, joints, lines);
        if (std::ranges::count(header.columns, column) > 0)
          lines.Fail("the column " + Quoted(name) + " is there twice");
        header.columns.push_back(column);
      }
      return header;
    }
  }
  throw BadInput(
      path + " is neither an export nor a trajectory, which starts with a header such as time_s," +
      joints[0].name);
}

double NumberOf(std::string_view cell, const std::string& column, const Lines& lines) {
  std::string digits(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || !(std::abs(value) < 1e15))
    lines.Fail(column + " is " + Quoted(cell) + ", not a finite number");
  return value;
}

bool HasRange(const LandfallJoint& joint) {
  return joint.mode == LANDFALL_POSITION || joint.mode == LANDFALL_ACTUATOR;
}

}  // namespace

Trajectory::Trajectory(const std::string& path, std::span<const LandfallJoint> joints) {
  Lines lines(path);
  const Header header = ReadHeader(path, joints, lines);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const std::vector<std::string_view> cells = Cells(*line, header.separator);
    if (cells.empty()) continue;
    if (cells.size() != header.columns.size())
      lines.Fail("has " + std::to_string(cells.size()) + " values, and the header has " +
                 std::to_string(header.columns.size()));
    for (const LandfallJoint& joint : joints)
      targets_.push_back(HasRange(joint) ? joint.default_position : 0);
    for (size_t i = 0; i < cells.size(); ++i) {
      if (header.columns[i] == kTime) {
        const double time_s = NumberOf(cells[i], "time_s", lines);
        if (!times_.empty() && time_s <= times_.back())
          lines.Fail("time_s is " + Quoted(cells[i]) + ", and must rise from row to row");
        times_.push_back(time_s);
        continue;
      }
      const LandfallJoint& joint = joints[header.columns[i]];
      const auto target = static_cast<float>(NumberOf(cells[i], joint.name, lines));
      if (HasRange(joint) && (target < joint.lower_limit || target > joint.upper_limit))
        lines.Fail(joint.name + (" is " + Quoted(cells[i])) + ", outside " +
                   std::to_string(joint.lower_limit) + " to " + std::to_string(joint.upper_limit) +
                   " (rad or m)");
      targets_[targets_.size() - joints.size() + header.columns[i]] = target;
    }
  }
  if (times_.empty()) throw BadInput(path + " has no row after its header");
}

void Trajectory::At(double time_s, std::span<float> targets) const {
  const double time = times_.front() + std::max(0.0, time_s);
  const size_t row = std::ranges::upper_bound(times_, time) - times_.begin() - 1;
  const size_t next = std::min(row + 1, times_.size() - 1);
  const auto share =
      next == row ? 0 : static_cast<float>((time - times_[row]) / (times_[next] - times_[row]));
  for (size_t i = 0; i < targets.size(); ++i)
    targets[i] =
        std::lerp(targets_[row * targets.size() + i], targets_[next * targets.size() + i], share);
}

}  // namespace landfall::drive
