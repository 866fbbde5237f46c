#include "transfer/logs/columns.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/csv/cell.h"
#include "transfer/logs/recording.h"

namespace landfall::transfer {
namespace {

using Names = std::vector<std::string>;

// The possible names of the time column, in groups of falling preference. The first group that
// matches a column is used.
std::vector<Names> TimeNames(const proto::Columns& stated) {
  if (stated.has_time()) return {{csv::AsRead(stated.time())}, {"time_s"}};
  return {{"time", "timestamp", "stamp", "t"},
          // The names that rostopic, MATLAB users, PlotJuggler and ROS 2 write.
          {"%time", "% time", "__time"},
          {"header.stamp.sec", "header/stamp/sec", "header_stamp_sec", "stamp.sec", "sec"}};
}

bool Fits(std::string_view heading, std::string_view name, std::string_view si) {
  return MatchHeading(heading, name, si) != HeadingMatch::kNone;
}

bool IsStated(const LogLayout::Signal& signal) {
  return !signal.values.empty() &&
         signal.values[0].names.front().text != signal.values[0].names.back().text;
}

// Finds the header line, and leaves the reader just after it.
void FindHeader(const LogLayout& layout, const std::string& path, csv::Reader& reader) {
  Names times;
  for (const Names& group : TimeNames(layout.stated))
    times.insert(times.end(), group.begin(), group.end());
  std::string first_with_time;
  const auto is_header = [&](csv::Reader::Cells cells) {
    const auto has = [&](std::string_view name, std::string_view si) {
      return std::ranges::any_of(cells, [&](std::string_view one) { return Fits(one, name, si); });
    };
    if (std::ranges::none_of(times, [&](const std::string& name) { return has(name, "s"); }))
      return false;
    if (first_with_time.empty()) first_with_time = Quoted(cells[cells.size() / 2]);
    // A title may contain the word "time" too, so a header also needs the column of some signal.
    for (const LogLayout::Signal& signal : layout.signals) {
      for (const LogLayout::Value& value : signal.values) {
        for (const ColumnName& name : value.names) {
          if (has(name.text, value.si_unit)) return true;
        }
      }
    }
    return false;
  };
  if (reader.FindHeader(is_header)) return;
  throw csv::Error(
      first_with_time.empty()
          ? absl::StrCat(path, " has no header in its first 1,000 lines with a column ",
                         Quoted(times[0]),
                         "; name the time column in rig.columns.time, or add a header line")
          : absl::StrCat(path, " has columns such as ", first_with_time, ", and none such as ",
                         Quoted(layout.signals[0].values[0].names[0].text),
                         "; give the names of its columns under rig.columns"));
}

class Header {
 public:
  Header(const LogLayout& layout, const csv::Reader& reader)
      : stated_(layout.stated), reader_(reader), headings_(reader.header()) {
    for (const LogLayout::Signal& signal : layout.signals) {
      for (const LogLayout::Value& value : signal.values) {
        for (const ColumnName& name : value.names) all_names_.insert(name.text);
      }
    }
  }

  // The column that matches `name` best. Fails if two columns match equally well.
  [[nodiscard]] std::optional<size_t> Find(const std::string& name,
                                           std::string_view si = "") const {
    HeadingMatch best = HeadingMatch::kNone;
    std::vector<size_t> columns;
    for (size_t i = 0; i < headings_.size(); ++i) {
      const HeadingMatch match =
          std::max(MatchHeading(headings_[i], name, si), HeadingMatch::kOtherCase);
      if (match == HeadingMatch::kNone || match > best || BelongsToAnotherName(headings_[i], name))
        continue;
      if (std::exchange(best, match) != match) columns.clear();
      columns.push_back(i);
    }
    if (columns.size() > 1) FailAsAmbiguous(columns[0], columns[1], Quoted(name));
    return columns.empty() ? std::nullopt : std::optional(columns[0]);
  }

  // The first column called `name`, in any case. It never fails, so it suits optional columns whose
  // names a log may also use for its own purposes.
  [[nodiscard]] std::optional<size_t> FindFirst(std::string_view name) const {
    const auto found = std::ranges::find_if(
        headings_, [name](const std::string& one) { return csv::SameLetters(one, name); });
    return found == headings_.end() ? std::nullopt
                                    : std::optional<size_t>(found - headings_.begin());
  }

  void BindTime(Binding& binding) const {
    // Headings with a unit of time or no unit are tried first, so that "T [°C]" does not compete
    // with "time [s]".
    for (const HeadingMatch worst : {HeadingMatch::kWithUnit, HeadingMatch::kWithOtherUnit}) {
      for (const Names& group : TimeNames(stated_)) {
        if (BindTimeTo(group, worst, binding)) return;
      }
    }
    reader_.Fail("the header has no time column; name it in rig.columns.time");
  }

  [[nodiscard]] Binding::Value Bind(const LogLayout::Value& value) const {
    for (const ColumnName& name : value.names) {
      if (const std::optional<size_t> column = Find(name.text, value.si_unit))
        return {&value, column, name, JointColumnOf(headings_[*column])};
    }
    return {.wanted = &value,
            .scale = value.constant.value_or(
                value.resting.value_or(std::numeric_limits<double>::quiet_NaN()))};
  }

 private:
  bool BindTimeTo(const Names& names, HeadingMatch worst, Binding& binding) const {
    std::optional<size_t> time;
    for (const std::string& name : names) {
      const std::optional<size_t> column = Find(name, "s");
      if (!column || MatchHeading(headings_[*column], name, "s") > worst) continue;
      if (time) FailAsAmbiguous(*time, *column, "the time; name one in rig.columns.time");
      time = column;
      binding.time_name = {name, name};
    }
    if (!time) return false;
    binding.time = *time;
    binding.nanoseconds = NanosecondsOf(absl::AsciiStrToLower(headings_[*time]));
    return true;
  }

  // The column of nanoseconds that goes with a column of seconds, such as "stamp.nanosec" for
  // "stamp.sec".
  [[nodiscard]] std::optional<size_t> NanosecondsOf(const std::string& heading) const {
    if (!heading.ends_with("sec") && !heading.ends_with("secs")) return std::nullopt;
    for (const char* rest : {"nanosec", "nsec", "nsecs"}) {
      if (const auto column = FindFirst(heading.substr(0, heading.rfind("sec")) + rest))
        return column;
    }
    return std::nullopt;
  }

  // Whether `heading` resembles `name` but is the column of another value. Two joints may be called
  // "a" and "A", or "knee" and "knee (left)".
  [[nodiscard]] bool BelongsToAnotherName(const std::string& heading,
                                          const std::string& name) const {
    if (heading != name && all_names_.contains(heading)) return true;
    return !heading.starts_with(name) && all_names_.contains(heading.substr(0, name.size()));
  }

  // The column that names the joint of `heading` in a ROS JointState, such as "field.name2" for
  // "field.position2", or "name[2]" for "effort[2]".
  [[nodiscard]] std::optional<size_t> JointColumnOf(std::string heading) const {
    for (const std::string_view array : {"position", "velocity", "effort"}) {
      const size_t at = heading.rfind(array);
      if (at != std::string::npos && heading.find_first_of("0123456789", at) != std::string::npos)
        return FindFirst(heading.replace(at, array.size(), "name"));
    }
    return std::nullopt;
  }

  [[noreturn]] void FailAsAmbiguous(size_t one, size_t other, const std::string& what) const {
    reader_.Fail(absl::StrCat("the columns ", Quoted(headings_[one]), " and ",
                              Quoted(headings_[other]), " could both be ", what));
  }

  const proto::Columns& stated_;
  const csv::Reader& reader_;
  const Names& headings_;
  std::set<std::string> all_names_;
};

}  // namespace

Binding BindHeader(const LogLayout& layout, const std::string& path, csv::Reader& reader) {
  FindHeader(layout, path, reader);
  const Header header(layout, reader);
  const auto is_title = [](const std::string& comment) {
    return absl::StartsWithIgnoreCase(comment, "landfall log");
  };
  Binding binding{.has_runtime_title = std::ranges::any_of(reader.comments(), is_title),
                  .step = header.FindFirst("step"),
                  .state = header.FindFirst("state"),
                  .outcome = header.Find("outcome")};
  binding.is_runtime_log = binding.has_runtime_title || (binding.step == 0 && binding.state == 2);
  header.BindTime(binding);
  if (layout.stated.has_episode()) {
    binding.episode = header.Find(csv::AsRead(layout.stated.episode()));
    if (!binding.episode && !binding.has_runtime_title)
      binding.warnings.push_back(absl::StrCat(path, " has no column ",
                                              Quoted(layout.stated.episode()),
                                              ", so rig.columns.episode is not used; ",
                                              Suggest(layout.stated.episode(), reader.header())));
  }
  if (!binding.episode) binding.episode = header.Find("episode");
  // This is LeRobot's name for the column.
  if (!binding.episode) binding.episode = header.FindFirst("episode_index");
  for (const LogLayout::Signal& signal : layout.signals) {
    Binding::Signal bound{signal.name};
    for (const LogLayout::Value& value : signal.values) bound.values.push_back(header.Bind(value));
    const bool is_constant =
        !signal.values.empty() && std::ranges::all_of(signal.values, [](const auto& one) {
          return one.constant.has_value();
        });
    if (is_constant ||
        std::ranges::any_of(bound.values, [](const auto& one) { return one.column.has_value(); })) {
      binding.signals.push_back(std::move(bound));
    } else if (signal.name != kTarget && signal.name != kPosition && IsStated(signal) &&
               !binding.signals.empty() && binding.signals.back().name != kTarget &&
               !binding.has_runtime_title) {
      binding.warnings.push_back(absl::StrCat(path, " has no column ",
                                              Quoted(signal.values[0].names[0].text),
                                              ", so rig.columns.", signal.key, " is not used"));
    }
  }
  return binding;
}

}  // namespace landfall::transfer
