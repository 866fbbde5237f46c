// Finds the pushes in the log of a tracked object. A window can only start while the object rests:
// a noisy pose in mid-push would put it into the finger, or out of its reach.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "transfer/logs/recording.h"

namespace landfall::transfer {

// x y z, and then w x y z.
using Pose = std::array<double, 7>;

// A tracker's poses, with the time that they are late.
struct Track {
  [[nodiscard]] Pose At(double time_s) const;
  // The mean over the rest before `time_s`.
  [[nodiscard]] Pose RestingAt(double time_s) const;
  // The times shortly before the object starts to move, after a rest.
  [[nodiscard]] std::vector<double> PushStarts() const;

  const Series& poses;
  double latency_s;
};

// An object's channels: its position, and the level part of its x axis.
inline constexpr int kObjectChannels = 5;
double ObjectChannel(std::span<const double, 7> pose, int channel);

}  // namespace landfall::transfer
