// Logs of a known motion, written in random ways, have to read back as that motion.
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/transfer/logs/read_logs.h"

namespace landfall::transfer {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kJoints = 3;
constexpr int kRows = 120;
constexpr double kStepS = 0.02;

struct Unit {
  std::string text;
  // How many of it make the SI unit.
  double per_si;
};

struct Signal {
  const char* name;
  const char* key;
  std::vector<Unit> units;
};

const std::vector<Signal>& Signals() {
  const std::vector<Unit> angles = {
      {"rad", 1}, {"deg", 57.29577951}, {"°", 57.29577951}, {"mrad", 1000}, {"rev", 0.159154943}};
  static const auto& signals = *new std::vector<Signal>{
      {kTarget, "target", angles},
      {kPosition, "position", angles},
      {kVelocity, "velocity", {{"rad/s", 1}, {"deg/sec", 57.29577951}, {"rpm", 9.549296586}}},
      {kTorque, "torque", {{"Nm", 1}, {"mNm", 1000}, {"N·cm", 100}, {"lbf-in", 8.850745791}}}};
  return signals;
}

// The first joint spins through several turns. The second swings over pi, and the third over 0.
double Truth(std::string_view signal, int joint, int row) {
  const double time_s = kStepS * (signal == kTarget ? row + 3 : row);
  if (signal == kVelocity || signal == kTorque) return 2 * std::cos(3 * time_s + joint);
  return joint == 0 ? 0.2 + 7 * time_s : (joint == 1 ? 3 : 0.1) + 0.9 * std::sin(4 * time_s);
}

std::string InQuotes(const std::string& text, const std::string& quote) {
  return quote + absl::StrReplaceAll(text, {{quote, quote + quote}}) + quote;
}

class RandomLog {
 public:
  explicit RandomLog(int seed) : random_(seed), has_unit_row_(random_.Below(3) == 0) {
    for (int i = 0; i < kJoints; ++i) {
      const Words parts = {",", "\"", " x ", "/",   "[0]", "{index}", "é",     "肩", "=",
                           "#", "'",  ";",   "_mm", "|",   "[deg]",   "(rpm)", "\\", "j"};
      joints_.push_back(
          absl::StrCat(OneOf(parts), std::string(i + 1, 'k'), OneOf(parts), OneOf(parts), "z"));
      if (random_.Below(2) == 0) joints_.back().pop_back();
      if (joints_.back().ends_with(' ')) joints_.back() += "y";
    }
    const Unit time = OneOf<Unit>({{"s", 1}, {"ms", 1e3}, {"µs", 1e6}, {"min", 1 / 60.0}});
    AddColumn(OneOf<std::string>({"time", "Timestamp", "__time"}), time,
              [](int row) { return kStepS * row; });
    for (const Signal& signal : Signals()) AddSignal(signal);
    for (size_t i = columns_.size() - 1; i > 0; --i)
      std::swap(columns_[i], columns_[random_.Below(i + 1)]);
  }

  [[nodiscard]] std::string Model() const {
    std::string text = "<mujoco><compiler angle='radian'/><worldbody>";
    for (int i = 0; i < kJoints; ++i)
      absl::StrAppendFormat(&text,
                            "<body pos='%d 0 1'><joint name='%s' %s/><geom size='0.1'/></body>", i,
                            absl::StrReplaceAll(joints_[i], {{"'", "&apos;"}}),
                            std::array{"", "range='-0.5 4.5'", "range='-2 2'"}[i]);
    return text + "</worldbody></mujoco>";
  }

  [[nodiscard]] std::string Rig() const {
    return "robot: {model: robot.xml, kp: 1, kd: 0.1}\nrig:\n  columns:\n" + keys_;
  }

  std::string Text() {
    const auto separator = OneOf<std::string>({",", ";", "\t", "|", " "});
    const auto end = OneOf<std::string>({"\n", "\r\n"});
    const bool has_decimal_commas = separator != "," && random_.Below(2) == 0;
    std::string text;
    for (size_t line = 0; line < columns_[0].size(); ++line) {
      Words cells;
      for (const Words& column : columns_)
        cells.push_back(line < (has_unit_row_ ? 2U : 1U) ? InQuotes(column[line], "\"")
                        : has_decimal_commas ? absl::StrReplaceAll(column[line], {{".", ","}})
                                             : column[line]);
      absl::StrAppend(&text, absl::StrJoin(cells, separator), end);
    }
    return text;
  }

 private:
  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[random_.Below(choices.size())];
  }

  void AddColumn(const std::string& name, const Unit& unit, const std::function<double(int)>& at) {
    const auto suffix = OneOf<std::string>({" [$]", "($)", "_$", " / $", " in $"});
    Words& column = columns_.emplace_back(
        has_unit_row_ ? Words{name, unit.text}
                      : Words{name + absl::StrReplaceAll(suffix, {{"$", unit.text}})});
    for (int row = 0; row < kRows; ++row)
      column.push_back(absl::StrFormat("%.10g", at(row) * unit.per_si));
  }

  void AddSignal(const Signal& signal) {
    const std::string pattern = absl::StrReplaceAll(
        OneOf<std::string>({"/robot/{joint}/$", "$[{index}]", "field.${index}", "$ ({joint})",
                            "observation.$.{joint}", "\"{joint}\", $", "$ of Motor {number}"}),
        {{"$", signal.key}});
    absl::StrAppend(&keys_, "    ", signal.key, ": ", InQuotes(pattern, "'"), "\n");
    const bool is_angle = signal.units[0].text == "rad";
    for (int joint = 0; joint < kJoints; ++joint) {
      // Where a turn starts, or NaN if the angle does not wrap.
      const double seam = is_angle ? OneOf<double>({NAN, 0, -kTurn / 2}) : NAN;
      AddColumn(absl::StrReplaceAll(pattern, {{"{joint}", joints_[joint]},
                                              {"{index}", absl::StrCat(joint)},
                                              {"{number}", absl::StrCat(joint + 1)}}),
                OneOf(signal.units), [&](int row) {
                  const double value = Truth(signal.name, joint, row);
                  return std::isnan(seam) ? value
                                          : value - kTurn * std::floor((value - seam) / kTurn);
                });
    }
  }

  Random random_;
  bool has_unit_row_;
  Words joints_;
  std::string keys_;
  // Each with its heading first.
  std::vector<Words> columns_;
};

TEST(RandomLogs, ReadBackAsTheMotionThatTheyWereWrittenFrom) {
  for (int seed = 0; seed < 150; ++seed) {
    RandomLog written(seed);
    const TempFolder temp;
    temp.Write("robot.xml", written.Model());
    const std::string text = written.Text();
    SCOPED_TRACE(absl::StrCat("seed ", seed, "\n", written.Rig(), text.substr(0, 700)));
    const auto log = Read({text}, {}, temp.Write("rig.yaml", written.Rig()));
    ASSERT_THAT(log, IsOk()) << log.status();
    ASSERT_THAT(log->warnings, testing::IsEmpty());
    for (const Signal& signal : Signals()) {
      const Series& series = log->Get(signal.name);
      ASSERT_EQ(series.times.size(), kRows) << signal.name;
      for (int row = 0; row < kRows; ++row) {
        ASSERT_NEAR(series.times[row], kStepS * row, 1e-7);
        for (int joint = 0; joint < kJoints; ++joint)
          ASSERT_NEAR(series.Row(row)[joint], Truth(signal.name, joint, row), 1e-5)
              << signal.name << " of joint " << joint << " in row " << row;
      }
    }
  }
}

}  // namespace
}  // namespace landfall::transfer
