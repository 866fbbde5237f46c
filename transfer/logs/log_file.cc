#include "transfer/logs/log_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "transfer/logs/column_units.h"
#include "transfer/logs/omissions.h"

namespace landfall::transfer {
namespace {

constexpr double kLargestValue = 1e15;
// A median time step outside these bounds, in s, means that the time column is in another unit.
constexpr double kShortestStep = 1e-5;
constexpr double kLongestStep = 0.45;

// Infers the unit of a Unix timestamp from its magnitude. Any other time is taken to be in s.
double UnitOfClock(double time) {
  for (const double unit : {1e-9, 1e-6, 1e-3}) {
    if (time * unit > 1e9 && time * unit < 1e10) return unit;
  }
  return 1;
}

// Fails if this row of a ROS JointState has its joints in another order than the rig expects, since
// its values would go to the wrong joints.
void CheckJointName(const Binding::Signal& signal, const Binding::Value& value,
                    const csv::Reader& reader) {
  if (!value.column || !value.joint_column) return;
  const std::string_view named = reader.Text(*value.joint_column);
  const std::string& joint = value.wanted->label;
  if (named == joint || named.empty()) return;
  // A different name is no error in itself, because the log may use its own names for all joints.
  bool is_mixed_up = std::ranges::any_of(
      signal.values, [named](const Binding::Value& one) { return one.wanted->label == named; });
  for (size_t i = 0; i < reader.header().size(); ++i) is_mixed_up |= reader.Text(i) == joint;
  if (is_mixed_up)
    reader.Fail(absl::StrCat(Quoted(reader.header()[*value.joint_column]), " is ", Quoted(named),
                             ", but the rig takes ", Quoted(reader.header()[*value.column]),
                             " for ", Quoted(joint),
                             "; give rig.columns a mapping from each joint to its column"));
}

class LogFile {
 public:
  LogFile(const std::string& path, const LogLayout& layout)
      : reader_(path), binding_(BindHeader(layout, path, reader_)), recording_{.name = path} {
    if (!BindUnits(layout, reader_, binding_))
      throw csv::Error(path + " has no whole row after its header");
    if (!HasRuntimeStates()) binding_.state.reset();
    recording_.warnings = binding_.warnings;
    if (!binding_.has_runtime_title) recording_.headings = reader_.header();
    for (const Binding::Signal& signal : binding_.signals)
      series_.push_back(&(recording_.signals[signal.name] = {signal.values.size()}));
  }

  Recording Read() && {
    do {
      ReadRow();
    } while (reader_.NextRow());
    for (const std::vector<std::string>& more :
         {omissions_.Warnings(recording_.name, reader_, rows_), reader_.omissions()})
      recording_.warnings.insert(recording_.warnings.end(), more.begin(), more.end());
    CheckTimeUnit();
    CountOutcome(outcome_);
    for (const std::string& comment : reader_.comments()) ReadComment(comment);
    for (const auto& [name, gains] :
         {std::pair("kp", &recording_.kp), std::pair("kd", &recording_.kd)}) {
      *gains = recording_.Get(name).values;
      recording_.signals.erase(name);
    }
    return std::move(recording_);
  }

 private:
  [[nodiscard]] bool HasRuntimeStates() const {
    return binding_.is_runtime_log ||
           std::ranges::count(binding_.signals, kWanted, &Binding::Signal::name) > 0;
  }

  [[nodiscard]] bool IsRunning() const {
    if (!binding_.state) return true;
    const std::string_view state = reader_.Text(*binding_.state);
    if (std::ranges::none_of(std::array{"starting", "running", "stopping", "stopped"},
                             [state](const char* one) { return csv::SameLetters(state, one); }))
      reader_.Fail("'state' is " + Quoted(state) +
                   "; in the runtime's logs it must be starting, running, stopping or stopped");
    return csv::SameLetters(state, "running");
  }

  double ReadTime(bool is_new_episode) {
    const std::optional<double> date = ParseDate(reader_.Text(binding_.time));
    double time_s = date ? *date : reader_.Number(binding_.time);
    if (!date && !binding_.time_unit) binding_.time_unit = UnitOfClock(time_s);
    time_s = time_s * (date ? 1 : binding_.time_unit.value_or(1)) + binding_.time_offset_s;
    if (binding_.nanoseconds) time_s += 1e-9 * reader_.Number(*binding_.nanoseconds);
    time_s += offset_s_;
    if (!(std::abs(time_s) < kLargestValue))
      reader_.Fail("the time " + Quoted(reader_.Text(binding_.time)) +
                   " is out of range; it must be between -1e15 and 1e15 s");
    if (!last_s_ || time_s >= *last_s_) return time_s;
    if (!is_new_episode)
      reader_.Fail(
          absl::StrCat("the time falls to ", Quoted(reader_.Text(binding_.time)),
                       "; if a new trial starts here, number the trials in a column `episode`, or "
                       "name that column in rig.columns.episode"));
    recording_.has_restarts = true;
    offset_s_ += *last_s_ + 10 - time_s;
    return *last_s_ + 10;
  }

  void ReadRow() {
    const bool is_new_episode = binding_.episode && !reader_.Text(*binding_.episode).empty() &&
                                reader_.Text(*binding_.episode) != episode_;
    if (is_new_episode) episode_ = reader_.Text(*binding_.episode);
    const double time_s = ReadTime(is_new_episode);
    const bool runs = IsRunning();
    const size_t values_before = values_;
    empty_columns_.clear();
    for (size_t i = 0; i < series_.size(); ++i) {
      const std::string& name = binding_.signals[i].name;
      const bool is_gain = name == "kp" || name == "kd";
      if (is_gain ? runs && series_[i]->empty() : runs || name != kWanted)
        ReadSignal(binding_.signals[i], time_s, *series_[i]);
    }
    if (runs && values_ == values_before) {
      omissions_.Add(Omissions::Kind::kWholeRow, 0, reader_.line_number());
    } else if (runs) {
      for (const size_t column : empty_columns_)
        omissions_.Add(Omissions::Kind::kEmpty, column, reader_.line_number());
    }
    NoteProgress(time_s, runs, is_new_episode);
    if (binding_.outcome) NoteOutcome(reader_.Text(*binding_.outcome), is_new_episode);
    last_s_ = time_s;
    ++rows_;
  }

  // Appends the current row to `series`, unless the row lacks any of the signal's values.
  void ReadSignal(const Binding::Signal& signal, double time_s, Series& series) {
    for (const Binding::Value& value : signal.values) {
      CheckJointName(signal, value, reader_);
      const std::optional<double> number = value.column ? reader_.TryNumber(*value.column) : 1;
      if (number && std::abs(*number) < kLargestValue) {
        series.values.push_back(static_cast<float>(*number * value.scale + value.offset));
        continue;
      }
      const size_t column = value.column.value_or(0);
      const std::string_view text = reader_.Text(column);
      if (!text.empty() && !(number && std::isnan(*number)) && !csv::SameLetters(text, "NA"))
        reader_.Fail(
            absl::StrCat(Quoted(reader_.header()[column]), " is ", Quoted(text),
                         "; it must be a number between -1e15 and 1e15, or be left empty"));
      if (HasAnyValue(signal)) {
        omissions_.Add(Omissions::Kind::kOneJoint, column, reader_.line_number());
      } else if (text.empty()) {
        empty_columns_.push_back(column);
      } else {
        omissions_.Add(Omissions::Kind::kNotANumber, column, reader_.line_number());
      }
      series.values.resize(series.times.size() * series.width);
      return;
    }
    series.times.push_back(time_s);
    values_ += series.width;
    if (values_ > kMaxLogValues)
      reader_.Fail(
          "the log has more than 1,000,000,000 values in the columns that are used; split it into "
          "several files");
  }

  bool HasAnyValue(const Binding::Signal& signal) {
    return std::ranges::any_of(signal.values, [this](const Binding::Value& value) {
      return value.column && std::isfinite(reader_.TryNumber(*value.column).value_or(NAN));
    });
  }

  void NoteProgress(double time_s, bool runs, bool is_new_episode) {
    const std::optional<double> step =
        binding_.step ? reader_.TryNumber(*binding_.step) : std::nullopt;
    const bool follows = !step || *step == last_step_ + 1;
    last_step_ = step.value_or(0);
    const bool goes_on = std::exchange(runs_, runs) && !is_new_episode;
    if (!runs) return;
    if (!goes_on) {
      recording_.driven.push_back({time_s, time_s});
      is_complete_ = follows || step == 0;
      if (is_complete_) recording_.episodes.push_back({time_s, time_s});
    }
    is_complete_ = is_complete_ && (follows || !goes_on);
    recording_.driven.back().to_s = time_s;
    if (is_complete_) recording_.episodes.back().to_s = time_s;
  }

  // An episode's outcome is its last mark. In a log without episodes, consecutive rows with the
  // same mark count as one outcome.
  void NoteOutcome(std::string_view mark, bool is_new_episode) {
    if (binding_.episode ? is_new_episode : mark != outcome_)
      CountOutcome(std::exchange(outcome_, ""));
    if (mark.empty()) return;
    outcome_ = mark;
    if (Outcomes unused; CounterOf(mark, unused) == nullptr) CountOutcome(mark);
  }

  static int* CounterOf(std::string_view mark, Outcomes& outcomes) {
    if (csv::SameLetters(mark, "success")) return &outcomes.successes;
    if (csv::SameLetters(mark, "failure")) return &outcomes.failures;
    return csv::SameLetters(mark, "intervention") ? &outcomes.interventions : nullptr;
  }

  void CountOutcome(std::string_view mark) {
    if (mark.empty()) return;
    int* counter = CounterOf(mark, recording_.outcomes);
    if (counter == nullptr)
      reader_.Fail("the outcome " + Quoted(mark) + " is not success, failure or intervention");
    ++*counter;
  }

  void ReadComment(std::string_view comment) {
    const std::string lower = absl::AsciiStrToLower(comment);
    std::string_view rest = lower;
    if (absl::ConsumePrefix(&rest, "outcome:"))
      CountOutcome(absl::StripAsciiWhitespace(rest.substr(0, rest.find_first_of(",;"))));
    // The runtime marks a dry run at the end of the first line, and again as the whole last line.
    if (rest.starts_with("dry run") || absl::StrContains(rest, "; dry run"))
      recording_.driven.clear();
    if (!absl::ConsumePrefix(&rest, "landfall log; format ")) return;
    if (!rest.starts_with("1;"))
      throw csv::Error(recording_.name + " is a log of a newer format; upgrade Landfall");
    constexpr std::string_view kHash = "weights_sha256 ";
    if (const size_t at = rest.find(kHash); at != std::string_view::npos) {
      rest.remove_prefix(at + kHash.size());
      recording_.weights_sha256.assign(rest.begin(),
                                       std::ranges::find_if_not(rest, absl::ascii_isalnum));
    }
  }

  // Checks the time step of the measurements, because commands may be logged only when they change.
  void CheckTimeUnit() const {
    const double step_s = recording_.Measured().MedianStep();
    if (recording_.Measured().times.size() < 3 ||
        (step_s >= kShortestStep && step_s <= kLongestStep))
      return;
    throw csv::Error(
        absl::StrCat(recording_.name, ": the column ", Quoted(reader_.header()[binding_.time]),
                     " usually advances by ", step_s, " s a row; ",
                     step_s == 0 ? "log the time with more digits"
                                 : "if it has another unit, set rig.columns.time_unit"));
  }

  csv::Reader reader_;
  Binding binding_;
  Recording recording_;
  // The series of each of the binding's signals, in the same order.
  std::vector<Series*> series_;
  size_t values_ = 0;
  size_t rows_ = 0;
  Omissions omissions_;
  // One empty column for each signal that the current row lacks.
  std::vector<size_t> empty_columns_;
  std::optional<double> last_s_;
  // This is added to every time, to keep episodes apart when the clock restarts for each of them.
  double offset_s_ = 0;
  double last_step_ = -1;
  bool runs_ = false;
  // Whether the log has every step of the running episode.
  bool is_complete_ = false;
  std::string episode_;
  std::string outcome_;
};

}  // namespace

Recording ReadLogFile(const std::string& path, const LogLayout& layout) {
  return LogFile(path, layout).Read();
}

}  // namespace landfall::transfer
