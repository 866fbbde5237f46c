#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/base/thread_pool.h"
#include "sim/simulator.h"
#include "transfer/replay/window.h"

namespace landfall::transfer {

// Simulates windows open loop. Use one per thread.
class Replayer {
 public:
  // `replay_model` must outlive this object.
  explicit Replayer(const ReplayModel& replay_model);

  // The size of the correction to a window's initial state. It has each joint's position and
  // velocity, and a floating base's height, tilt and velocities. With tracked objects, it has only
  // their places and yaws.
  static size_t CorrectionSize(const ReplayModel& replay_model);

  // Writes the prediction of the window's `measured` to `predicted`, or returns false if the
  // physics diverged. `values` has one entry for each unknown. `correction` is empty, or shifts the
  // initial state in units of its prior standard deviations.
  bool Replay(const Window& window, std::span<const Channel> channels,
              std::span<const double> values, std::span<const double> correction,
              std::span<double> predicted);

  // Calls `visit` with the window's initial state, and then after each of its physics steps. It
  // stops early if the physics diverges.
  void Trace(const Window& window, std::span<const double> values,
             const std::function<void(const mjData&)>& visit);

  // Runs the servos and motors along the window's lead, and calls `visit` with each step's number
  // and torques.
  void Lead(const Window& window, std::span<const double> values,
            const std::function<void(int, std::span<const double>, sim::MutablePhysics&)>& visit);

 private:
  void Start(const Window& window, std::span<const double> values,
             std::span<const double> correction);
  void RunLead(const Window& window, const std::function<void(int)>& after_step);
  // Returns false if the physics diverged.
  bool Step(const Window& window, int step);
  void Read(std::span<const Channel> channels, std::vector<double>& out) const;

  const ReplayModel& replay_model_;
  sim::StateLayout layout_;
  sim::SimulationSlots slots_;
  sim::Simulator simulator_;
  std::vector<std::byte> state_;
  std::vector<double> torques_;
  // Each tracked object's pose in the simulator's qpos.
  std::vector<const double*> object_poses_;
  // The channels' values before and after a step.
  std::vector<double> before_;
  std::vector<double> after_;
};

// The threads of a command, and how it shows progress.
struct ExecutionOptions {
  int threads = 1;
  // Receives the share of the work that is done, and a description of the current step.
  std::function<void(double, const std::string&)> show = [](double /*done*/,
                                                            const std::string& /*text*/) {};
};

// A replayer for each thread.
class Replayers {
 public:
  Replayers(const ReplayModel& replay_model, int threads);

  // Calls `job` for 0 to `count` - 1, and waits for all.
  void ForEach(size_t count, const std::function<void(size_t, Replayer&)>& job);

  // For each window, predicts `measured` from the measured initial state. Values are infinite from
  // where a replay diverged.
  std::vector<std::vector<double>> Predict(const Evidence& evidence,
                                           std::span<const double> values);

 private:
  std::vector<std::unique_ptr<Replayer>> replayers_;
  ThreadPool pool_;
};

// The mean square error of each channel over all windows, or NaN if the channel has no samples.
std::vector<double> MeanSquareErrors(const Evidence& evidence,
                                     const std::vector<std::vector<double>>& predicted);

}  // namespace landfall::transfer
