#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "transfer/replay/replay.h"
#include "transfer/view/source.h"

namespace landfall::transfer {

// A robot's log as poses, beside a simulation that follows the log's targets. Open-loop motion soon
// drifts, so the simulation starts again from the logged state after each short window. No log has
// the base's position, so both poses stand where the simulation has taken the robot. The times at
// which the motors were off are left out. Not thread-safe.
class LogReplay {
 public:
  // MuJoCo's qpos, for the model of task().
  struct Frame {
    // The time on the log's clock.
    double time_s = 0;
    std::vector<double> logged;
    std::vector<double> simulated;
  };

  static constexpr int kFramesPerSecond = 25;

  // `robot.run` names the experiment, rig, run or export that has the log's robot. If it is empty,
  // the robot is that of an export near the log with the weights that the log's title names.
  static absl::StatusOr<std::unique_ptr<LogReplay>> Open(const std::string& log,
                                                         SubjectOptions robot);

  // The robot alone, on flat ground.
  [[nodiscard]] const task::Task& task() const { return *replay_model_.task; }
  [[nodiscard]] int frames() const { return static_cast<int>(times_s_.size()); }
  // Simulates up to the frame when it is first asked for.
  const Frame& At(int frame);

 private:
  LogReplay(Recording recording, ReplayModel replay_model);

  void AddWindow();
  // The simulated poses of a window, one for each physics step, turned to the logged heading.
  std::vector<std::vector<double>> Trace(Span span);

  Recording recording_;
  ReplayModel replay_model_;
  Replayer replayer_;
  std::vector<double> times_s_;
  std::vector<Frame> frames_;
  // Where a floating base was at the end of the last window.
  sim::Vector3 place_{};
};

}  // namespace landfall::transfer
