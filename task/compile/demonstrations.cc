#include "task/compile/demonstrations.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/config/key_error.h"
#include "common/csv/reader.h"
#include "policy/file/policy.h"
#include "task/compile/action_finder.h"

namespace landfall::task {
namespace {

namespace fs = std::filesystem;

// Observations have a limit of their own, because stacked frames can make them larger than the
// logs.
constexpr size_t kMostValues = kMostDemonstrationBytes / sizeof(float);

// The steps this long before an operator took over are the mistake, and are not imitated.
constexpr double kMistakeS = 1;

absl::Status Error(std::string_view message) {
  return config::KeyPath{"demonstrations", "logs"}.Error(message);
}

absl::Status TooManyLogs() {
  return Error(absl::StrCat("has more than ", WithCommas(kMostDemonstrationLogs),
                            " logs, which is the limit"));
}

absl::Status TooManyBytes(std::string_view what) {
  return Error(absl::StrCat(what, " take more than ", kMostDemonstrationBytes >> 20,
                            " MiB, which is the limit; use fewer or shorter logs"));
}

// The runtime keeps an earlier log as FILE.1.
bool IsLog(const std::string& name) {
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return !name.starts_with('.') &&
         (absl::EndsWithIgnoreCase(name, ".csv") || absl::EndsWithIgnoreCase(stem, ".csv."));
}

class LogReader {
 public:
  LogReader(const proto::BundleFile& log, const policy::ControllerSpec& spec)
      : name_(log.path()),
        reader_(log.path(), log.contents()),
        period_s_(spec.period_s),
        joints_(spec.joints) {
    const bool has_header = reader_.FindHeader([](csv::Reader::Cells cells) {
      return std::ranges::any_of(
          cells, [](std::string_view cell) { return csv::SameLetters(cell, "time_s"); });
    });
    if (!has_header) throw csv::Error(name_ + " has no header row with a column named time_s");
    for (size_t i = 0; i < reader_.header().size(); ++i)
      columns_.emplace(absl::AsciiStrToLower(reader_.header()[i]), i);
    time_ = Column("time_s");
    if (columns_.contains("state")) state_ = Column("state");
    if (columns_.contains(policy::kCorrectedColumn)) corrected_ = Column(policy::kCorrectedColumn);
    for (const policy::InputSpec& input : spec.inputs) {
      for (int i = 0; i < input.size; ++i) {
        inputs_.push_back(Column(absl::StrCat(input.name, ".", spec.ElementName(input, i))));
      }
    }
    for (const policy::JointSpec& joint : spec.joints) {
      const bool has_wanted = columns_.contains(absl::AsciiStrToLower("wanted." + joint.name));
      targets_.push_back(Column((has_wanted ? "wanted." : "target.") + joint.name));
    }
  }

  // Reads the next row that is a control period after the last one read. Returns false at the end.
  bool Next(std::vector<float>& inputs, std::vector<float>& targets) {
    while (reader_.NextRow()) {
      if (state_ && !csv::SameLetters(reader_.Text(*state_), "running")) continue;
      const double time_s = reader_.Number(time_);
      if (steps_ > 0 && time_s <= last_s_)
        reader_.Fail(
            "time_s does not rise from the previous row; put each episode in a separate log");
      const double since_s = steps_ > 0 ? time_s - last_s_ : 0;
      last_s_ = time_s;
      if (steps_ == 0) due_s_ = time_s;
      if (time_s + std::min(since_s, period_s_) / 2 < due_s_) continue;
      // After a gap in the log, the schedule restarts from this row and does not catch up.
      due_s_ = std::max(due_s_, time_s - period_s_ / 2) + period_s_;
      ++steps_;
      if (since_s > 1.1 * period_s_) {
        ++late_steps_;
        late_s_ = since_s;
      }
      Read(inputs_, inputs);
      Read(targets_, targets);
      CheckUnits(targets);
      return true;
    }
    if (steps_ == 0)
      throw csv::Error(name_ +
                       " has no usable rows: it is empty, or no row has the state 'running'");
    if (2 * late_steps_ > steps_) {
      throw csv::Error(absl::StrCat(name_, " has a row every ", late_s_,
                                    " s, and control.rate_hz needs one every ", period_s_, " s"));
    }
    return false;
  }

  // Whether an operator acted in the row that was read last.
  bool IsCorrected() {
    return corrected_ && !reader_.Text(*corrected_).empty() && reader_.Number(*corrected_) != 0;
  }

 private:
  [[nodiscard]] size_t Column(const std::string& name) const {
    const auto found = columns_.find(absl::AsciiStrToLower(name));
    if (found == columns_.end())
      reader_.Fail("there is no column " + Quoted(name) + ", which the actor needs");
    if (columns_.count(found->first) > 1) reader_.Fail("there are two columns " + Quoted(name));
    return found->second;
  }

  void Read(const std::vector<size_t>& columns, std::vector<float>& values) {
    values.clear();
    for (const size_t column : columns) {
      values.push_back(static_cast<float>(std::clamp(reader_.Number(column), -1e9, 1e9)));
    }
  }

  // Catches logs in degrees. The margin allows for a controller that asks for somewhat more than a
  // joint's range.
  void CheckUnits(std::span<const float> targets) const {
    for (size_t i = 0; i < targets.size(); ++i) {
      const policy::JointSpec& joint = joints_[i];
      const float margin = std::max(1.0F, 2 * (joint.upper_limit - joint.lower_limit));
      if (joint.mode != policy::JointSpec::Mode::kPosition ||
          (targets[i] >= joint.lower_limit - margin && targets[i] <= joint.upper_limit + margin))
        continue;
      reader_.Fail(absl::StrCat("the target ", targets[i], " of ", joint.name,
                                " is far outside its range of ", joint.lower_limit, " to ",
                                joint.upper_limit, "; logs are in radians and metres"));
    }
  }

  std::string name_;
  csv::Reader reader_;
  double period_s_;
  std::span<const policy::JointSpec> joints_;
  // Maps each column's name, in lower case, to its index.
  std::multimap<std::string, size_t> columns_;
  size_t time_ = 0;
  std::optional<size_t> state_;
  std::optional<size_t> corrected_;
  std::vector<size_t> inputs_;
  std::vector<size_t> targets_;
  int steps_ = 0;
  // The steps that came well over a period after the row before, and the last such interval.
  int late_steps_ = 0;
  double late_s_ = 0;
  double last_s_ = 0;
  double due_s_ = 0;
};

// A log with no correction is a demonstration throughout.
void AppendWeights(const std::vector<bool>& corrected, double period_s, float own_weight,
                   std::vector<float>& weights) {
  const bool has_corrections = std::ranges::count(corrected, true) > 0;
  const size_t first = weights.size();
  weights.resize(first + corrected.size(), 1);
  double before_s = std::numeric_limits<double>::infinity();
  for (size_t step = corrected.size(); has_corrections && step-- > 0;) {
    before_s = corrected[step] ? 0 : before_s + period_s;
    if (!corrected[step]) weights[first + step] = before_s > kMistakeS ? own_weight : 0;
  }
}

absl::Status Append(const proto::BundleFile& log, float own_weight, policy::Controller& controller,
                    Demonstrations& all) {
  LogReader reader(log, controller.spec());
  std::vector<float> memory(controller.memory_size());
  std::vector<float> observation(controller.observation_size());
  std::vector<float> inputs;
  std::vector<float> targets;
  std::vector<bool> corrected;
  while (reader.Next(inputs, targets)) {
    corrected.push_back(reader.IsCorrected());
    controller.Observe(inputs, memory, observation);
    std::vector<float> action = FindAction(controller, memory, targets);
    controller.Act(action, memory, targets);
    all.observations.insert(all.observations.end(), observation.begin(), observation.end());
    all.actions.insert(all.actions.end(), action.begin(), action.end());
    if (all.observations.size() > kMostValues)
      return TooManyBytes("the observations computed from the logs");
    if (!std::ranges::all_of(observation, [](float value) { return std::isfinite(value); }))
      return Error(
          log.path() +
          " gives an observation that is not finite; look for an orientation of all zeros");
  }
  all.starts.push_back(static_cast<int>(all.weights.size()));
  AppendWeights(corrected, controller.spec().period_s, own_weight, all.weights);
  return absl::OkStatus();
}

absl::StatusOr<std::set<fs::path>> LogFilesOf(const proto::Demonstrations& demonstrations) {
  std::set<fs::path> files;
  for (const fs::path path : demonstrations.logs()) {
    std::error_code is_no_folder;
    bool has_logs = false;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, is_no_folder)) {
      if (!IsLog(entry.path().filename())) continue;
      has_logs = true;
      files.insert(entry.path().lexically_normal());
      if (files.size() > kMostDemonstrationLogs) return TooManyLogs();
    }
    if (is_no_folder) files.insert(path.lexically_normal());
    if (!is_no_folder && !has_logs) return Error(path.string() + " has no .csv files");
  }
  return files;
}

}  // namespace

absl::StatusOr<proto::Bundle> WithDemonstrations(proto::Bundle bundle) {
  if (bundle.experiment().demonstrations().logs().empty()) return bundle;
  ABSL_ASSIGN_OR_RETURN(const std::set<fs::path> files,
                        LogFilesOf(bundle.experiment().demonstrations()));
  std::set<std::string> names;
  size_t bytes = 0;
  for (const fs::path& file : files) {
    absl::StatusOr<std::string> contents = ReadFile(file, kMostDemonstrationBytes);
    if (!contents.ok()) return Error(contents.status().message());
    bytes += contents->size();
    if (bytes > kMostDemonstrationBytes) return TooManyBytes("the log files");
    proto::BundleFile& log = *bundle.add_demonstrations();
    // The name must be one that IsLog accepts, so that the copy in the run's folder is found again.
    const std::string own = absl::StrReplaceAll(file.filename().string(), {{":", "-"}}) +
                            (IsLog(file.filename()) ? "" : ".csv");
    log.set_path(own);
    for (int copy = 2; !names.insert(log.path()).second; ++copy)
      log.set_path(absl::StrCat(copy, "_", own));
    log.set_contents(*std::move(contents));
  }
  std::ranges::sort(*bundle.mutable_demonstrations(), {}, &proto::BundleFile::path);
  bundle.mutable_experiment()->mutable_demonstrations()->clear_logs();
  bundle.mutable_experiment()->mutable_demonstrations()->add_logs("demonstrations");
  return bundle;
}

absl::StatusOr<Demonstrations> ReadDemonstrations(const proto::Bundle& bundle,
                                                  const policy::ControllerSpec& controller) {
  if (bundle.demonstrations_size() > kMostDemonstrationLogs) return TooManyLogs();
  policy::Controller player(controller);
  Demonstrations all;
  const auto own_weight =
      static_cast<float>(bundle.experiment().demonstrations().own_step_weight());
  std::string last_name;
  for (const proto::BundleFile& log : bundle.demonstrations()) {
    // A bundle is untrusted input, and these names become files in the run's folder.
    const std::string& name = log.path();
    if (!IsPlainRelativePath(name) || absl::StrContains(name, '/') || !IsLog(name))
      return Error(Quoted(name) + " must be a file name that ends in .csv, with no folder");
    if (name <= last_name)
      return Error(absl::StrCat(Quoted(name), " comes after ", Quoted(last_name),
                                "; a bundle's logs must have different names, in sorted order"));
    last_name = name;
    try {
      ABSL_RETURN_IF_ERROR(Append(log, own_weight, player, all));
    } catch (const csv::Error& error) {
      return Error(error.what());
    }
  }
  const double sum = std::accumulate(all.weights.begin(), all.weights.end(), 0.0);
  for (float& weight : all.weights)
    weight = static_cast<float>(weight * static_cast<double>(all.weights.size()) / sum);
  return all;
}

}  // namespace landfall::task
