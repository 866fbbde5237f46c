#include "transfer/view/log_replay.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "common/base/files.h"
#include "common/config/experiment_file.h"
#include "common/config/key_error.h"
#include "transfer/logs/logs.h"

namespace landfall::transfer {
namespace {

constexpr double kFrameS = 1.0 / LogReplay::kFramesPerSecond;
// A floating robot falls within about a second of open-loop motion. A fixed one does not.
constexpr int kFloatingWindowFrames = 12;
constexpr int kFixedWindowFrames = 50;
// The height at which a robot without feet is first drawn, in m.
constexpr double kFlyingHeightM = 1;

// Looks in the log's folder and two levels below it, where `exports/NAME` is.
absl::StatusOr<std::string> ExportOfLog(const std::filesystem::path& log) {
  constexpr size_t kLargestDescription = size_t{64} << 20;
  if (log.extension() == ".onnx")
    return absl::InvalidArgumentError(
        log.string() +
        " is only a network; give its export's folder, or make a run of it with "
        "`landfall import`");
  std::string title;
  if (std::ifstream file(log); !std::getline(file, title))
    return absl::InvalidArgumentError(log.string() + " is missing or empty");
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator
           entry(std::filesystem::absolute(log).parent_path(),
                 std::filesystem::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry.depth() == 2) entry.disable_recursion_pending();
    if (entry->path().filename() != "policy.json") continue;
    const auto description = nlohmann::json::parse(
        ReadFile(entry->path(), kLargestDescription).value_or(""), nullptr, false);
    if (const auto hash = description.find("weights_sha256");
        hash != description.end() && hash->is_string() &&
        absl::StrContains(title, "weights_sha256 " + hash->get<std::string>()))
      return entry->path().parent_path();
  }
  return absl::InvalidArgumentError(
      log.string() +
      " does not hold its robot's model, and no export near it has the weights that wrote it; give "
      "--experiment with an experiment, a rig, a run or an export");
}

absl::StatusOr<LogLayout> LayoutOf(const SubjectOptions& robot, const task::Task& task) {
  config::ExperimentFile rig;
  if (KindOfSource(robot.run) == SourceKind::kExperiment) {
    ABSL_ASSIGN_OR_RETURN(
        rig, config::ReadExperimentFile(robot.run, robot.overrides, config::FileKind::kRig));
  }
  absl::StatusOr<LogLayout> layout = LogLayout::Of(rig.experiment.rig().columns(), task);
  if (!layout.ok()) return config::Locate(layout.status(), rig.tree);
  return layout;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LogReplay>> LogReplay::Open(const std::string& log,
                                                           SubjectOptions robot) {
  if (robot.run.empty()) {
    ABSL_ASSIGN_OR_RETURN(robot.run, ExportOfLog(log));
  }
  ABSL_ASSIGN_OR_RETURN(const Source source, LoadSource(robot));
  const task::Task& task = *source.scenario.task;
  ABSL_ASSIGN_OR_RETURN(const LogLayout layout, LayoutOf(robot, task));
  std::vector<std::string> warnings;
  ABSL_ASSIGN_OR_RETURN(std::vector<Recording> recordings,
                        ReadLogs({&log, 1}, layout, task, warnings));
  for (const std::string& warning : warnings) LOG(WARNING) << warning;
  ABSL_ASSIGN_OR_RETURN(ReplayModel replay_model,
                        MakeReplayModel(task, UnknownsOf(task, /*most_elements=*/1)));
  std::unique_ptr<LogReplay> replay(
      new LogReplay(std::move(recordings.front()), std::move(replay_model)));
  if (replay->frames() == 0)
    return absl::InvalidArgumentError(log + " has no stretch in which the motors were on");
  return replay;
}

LogReplay::LogReplay(Recording recording, ReplayModel replay_model)
    : recording_(std::move(recording)),
      replay_model_(std::move(replay_model)),
      replayer_(replay_model_),
      place_{0, 0, kFlyingHeightM} {
  for (const auto& [from_s, to_s] : recording_.Stretches()) {
    for (int i = 0; from_s + i * kFrameS < to_s; ++i) times_s_.push_back(from_s + i * kFrameS);
  }
}

std::vector<std::vector<double>> LogReplay::Trace(Span span) {
  const Window window = MakeWindow(replay_model_, recording_, {}, span);
  std::vector<std::vector<double>> poses;
  replayer_.Trace(window, replay_model_.Starts(), [&](const mjData& data) {
    poses.emplace_back(data.qpos, data.qpos + task().world.model->nq);
  });
  const sim::Robot& robot = replay_model_.robot();
  if (!robot.floats()) return poses;
  // A window has only the IMU's tilt. What remains of the logged orientation is the heading.
  std::array<double, 4> heading{};
  std::array<double, 4> untilt{};
  const Series& logged = recording_.Get(kOrientation);
  std::ranges::copy(logged.Row(logged.RowAt(span.from_s)), heading.begin());
  mju_negQuat(untilt.data(), window.orientation.data());
  mju_mulQuat(heading.data(), heading.data(), untilt.data());
  heading[1] = heading[2] = 0;
  mju_normalize4(heading.data());
  sim::Vector3 origin{};
  std::copy_n(&poses[0][robot.base_position_index], robot.feet.empty() ? 3 : 2, origin.begin());
  for (std::vector<double>& pose : poses) {
    double* base = &pose[robot.base_position_index];
    mju_subFrom3(base, origin.data());
    mju_rotVecQuat(base, base, heading.data());
    mju_mulQuat(base + 3, heading.data(), base + 3);
  }
  return poses;
}

void LogReplay::AddWindow() {
  const sim::Robot& robot = replay_model_.robot();
  const size_t first = frames_.size();
  const size_t most = robot.floats() ? kFloatingWindowFrames : kFixedWindowFrames;
  size_t end = first + 1;
  while (end < times_s_.size() && end - first < most &&
         times_s_[end] - times_s_[end - 1] < 1.5 * kFrameS)
    ++end;
  const double start_s = times_s_[first];
  const auto poses = Trace({start_s, times_s_[end - 1] + kFrameS});
  // The height of a robot on feet follows from its pose.
  const int axes = !robot.floats() ? 0 : robot.feet.empty() ? 3 : 2;
  for (size_t i = first; i < end; ++i) {
    const auto step = std::lround((times_s_[i] - start_s) / replay_model_.timestep_s());
    Frame& frame = frames_.emplace_back(times_s_[i], Trace({times_s_[i], times_s_[i]}).front(),
                                        poses[std::min<size_t>(step, poses.size() - 1)]);
    for (int axis = 0; axis < axes; ++axis) {
      const int at = robot.base_position_index + axis;
      frame.logged[at] = frame.simulated[at] += place_[axis];
    }
  }
  for (int axis = 0; axis < axes; ++axis)
    place_[axis] += poses.back()[robot.base_position_index + axis];
}

const LogReplay::Frame& LogReplay::At(int frame) {
  frame = std::clamp(frame, 0, frames() - 1);
  while (std::ssize(frames_) <= frame) AddWindow();
  return frames_[frame];
}

}  // namespace landfall::transfer
