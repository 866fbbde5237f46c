#include "transfer/replay/pushes.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>

#include "common/base/median.h"

namespace landfall::transfer {
namespace {

// A window starts this long before the object is seen to move, and after a rest as long as the
// next.
constexpr double kLeadInS = 0.2;
constexpr double kRestS = 0.3;
// The object has moved if it is this many deviations of the noise from its rest, and this far.
constexpr double kMovedDeviations = 5;
constexpr double kLeastMoveM = 0.001;

// Blends towards a row, whose quaternion may have the other sign.
void Blend(std::span<const float> row, double share, Pose& pose) {
  double agreement = 0;
  for (size_t i = 3; i < pose.size(); ++i) agreement += pose[i] * row[i];
  for (size_t i = 0; i < pose.size(); ++i)
    pose[i] = std::lerp(pose[i], i >= 3 && agreement < 0 ? -row[i] : row[i], share);
}

// From the changes between rows, most of which are at rest. A row that repeats the one before is
// the same frame of a slower tracker.
double NoiseOf(const Series& poses) {
  std::vector<double> changes;
  for (size_t row = 1; row < poses.times.size(); ++row) {
    if (const double change = std::abs(poses.Row(row)[0] - poses.Row(row - 1)[0]); change > 0)
      changes.push_back(change);
  }
  // The median of the difference of two normal errors is 0.95 of their deviation.
  return 10 * changes.size() > poses.times.size() ? MedianOf(std::move(changes)) / 0.95 : 0;
}

}  // namespace

Pose Track::At(double time_s) const {
  time_s += latency_s;
  const size_t row = poses.RowAt(time_s);
  Pose pose{};
  Blend(poses.Row(row), 1, pose);
  if (row + 1 < poses.times.size() && time_s > poses.times[row])
    Blend(poses.Row(row + 1),
          (time_s - poses.times[row]) / (poses.times[row + 1] - poses.times[row]), pose);
  mju_normalize4(&pose[3]);
  return pose;
}

Pose Track::RestingAt(double time_s) const {
  const size_t first = poses.RowAt(time_s + latency_s - kRestS);
  const size_t last = poses.RowAt(time_s + latency_s);
  Pose pose{};
  for (size_t row = first; row <= last; ++row)
    Blend(poses.Row(row), 1 / static_cast<double>(row - first + 1), pose);
  mju_normalize4(&pose[3]);
  return pose;
}

std::vector<double> Track::PushStarts() const {
  const double moved_m = std::max(kLeastMoveM, kMovedDeviations * NoiseOf(poses));
  std::vector<double> starts;
  double still_since_s = poses.times.front();
  Pose rest{};
  size_t still_rows = 0;
  for (size_t row = 0; row < poses.times.size(); ++row) {
    const std::span<const float> now = poses.Row(row);
    if (still_rows > 0 && std::hypot(now[0] - rest[0], now[1] - rest[1]) > moved_m) {
      if (poses.times[row] - still_since_s >= kLeadInS + kRestS)
        starts.push_back(poses.times[row] - latency_s - kLeadInS);
      still_since_s = poses.times[row];
      still_rows = 0;
    }
    Blend(now, 1 / static_cast<double>(++still_rows), rest);
  }
  return starts;
}

double ObjectChannel(std::span<const double, 7> pose, int channel) {
  if (channel < 3) return pose[channel];
  std::array<double, 3> ahead = {1, 0, 0};
  mju_rotVecQuat(ahead.data(), ahead.data(), &pose[3]);
  return ahead[channel - 3];
}

}  // namespace landfall::transfer
