#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "transfer/logs/recording.h"
#include "transfer/replay/pushes.h"
#include "transfer/replay/replay_model.h"

namespace landfall::transfer {

// One measured number that a replay predicts.
struct Channel {
  // The IMU's orientation counts as the direction of gravity, since its yaw drifts.
  enum class Kind : uint8_t {
    kJointPosition,
    kJointVelocity,
    kJointTorque,
    kGyro,
    kGravity,
    kObjectPosition,
    kObjectAxis
  };

  Kind kind;
  // The index of a joint, of an axis of the IMU, or among the objects' kObjectChannels each.
  int index;
  std::string label;
};

// A piece of a recording, resampled at the replay model's physics step.
struct Window {
  [[nodiscard]] size_t samples() const { return sample_steps.size(); }

  const Recording* recording = nullptr;
  double start_s = 0;
  int steps = 0;
  // Before the start, the servos run for this many steps along the measured motion, which fills
  // their delay lines and filters.
  int lead_steps = 0;
  // [lead_steps + steps, outputs]
  std::vector<float> targets;
  // Smoothed joint states, [lead_steps + 1, joints]. The last row is the window's initial state.
  std::vector<double> positions;
  std::vector<double> velocities;
  // A floating base's initial tilt and angular velocity, as the IMU measured them.
  std::array<double, 4> orientation{1, 0, 0, 0};
  std::array<double, 3> spin{};
  // Where the tracked objects rest at the start.
  std::vector<Pose> object_poses;
  // The time of each sample, in physics steps from the start.
  std::vector<double> sample_steps;
  // [samples, channels], with NaN for what this recording lacks.
  std::vector<double> measured;
};

// The data that a fit uses. The windows point into the recordings that they were cut from.
struct Evidence {
  std::vector<Channel> channels;
  std::vector<Window> windows;
};

// How to cut recordings into windows.
struct WindowOptions {
  double window_s;
  // The most time that the windows may cover. Longer logs are split into even groups of windows,
  // and each group gives the one in which the targets move most.
  double most_s;
  // The part of each recording to use, as shares of its time with the motors on.
  double from_share = 0;
  double to_share = 1;
  // Whether the remainder of a stretch becomes a shorter window.
  bool keeps_rest = false;
  // Whether to take each group's first window, regardless of the motion.
  bool is_even = false;
};

// With tracked objects, each window starts just before a push.
Evidence CutWindows(const ReplayModel& replay_model, std::span<const Recording> recordings,
                    const WindowOptions& options);

Window MakeWindow(const ReplayModel& replay_model, const Recording& recording,
                  std::span<const Channel> channels, Span span, int more_lead_steps = 0);

// The unit vector of gravity in the frame of a body with this orientation.
std::array<double, 3> GravityOf(std::span<const float> quaternion);

}  // namespace landfall::transfer
