#include "transfer/compare/visibility.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace landfall::transfer {
namespace {

// Means over this long are free of most of an encoder's noise.
constexpr double kBlockS = 0.1;
// A joint is still if its standard deviation is below kStill, in rad or m. Two joints move alike if
// their difference varies by less than kAlikeShare of the larger motion.
constexpr double kStill = 0.01;
constexpr double kAlikeShare = 0.25;
// How far past its range a joint may read, in rad or m, since a real stop gives a little.
constexpr float kRangeSlack = 0.1;

// The largest standard deviation that `of`, a function of the positions, has in a recording.
template <typename Of>
double Motion(std::span<const Recording> recordings, Of of) {
  double largest = 0;
  for (const Recording& recording : recordings) {
    const Series& positions = recording.Get(kPosition);
    double blocks = 0;
    double sum = 0;
    double squares = 0;
    for (size_t first = 0; first < positions.times.size(); ++blocks) {
      const size_t end = std::max(first, positions.RowAt(positions.times[first] + kBlockS)) + 1;
      double mean = 0;
      for (size_t row = first; row < end; ++row)
        mean += of(positions.Row(row)) / static_cast<double>(end - first);
      sum += mean;
      squares += mean * mean;
      first = end;
    }
    largest = std::fmax(largest, std::sqrt(squares / blocks - std::pow(sum / blocks, 2)));
  }
  return largest;
}

size_t CountOutsideRanges(const sim::Robot& robot, const Recording& recording) {
  const Series& positions = recording.Get(kPosition);
  size_t count = 0;
  for (size_t i = 0; i < positions.values.size(); ++i) {
    const policy::JointSpec& joint = robot.joints[i % positions.width];
    if (positions.values[i] < joint.lower_limit - kRangeSlack ||
        positions.values[i] > joint.upper_limit + kRangeSlack)
      ++count;
  }
  return count;
}

bool RestoresRanges(const Repair& repair, const sim::Robot& robot, Recording recording) {
  const size_t before = CountOutsideRanges(robot, recording);
  repair.apply(recording);
  return CountOutsideRanges(robot, recording) < before;
}

}  // namespace

std::optional<std::string> WhyNotVisible(const Repair& repair, const sim::Robot& robot,
                                         std::span<const Recording> recordings) {
  if (repair.joints.empty() || std::ranges::any_of(recordings, [&](const Recording& one) {
        return RestoresRanges(repair, robot, one);
      }))
    return std::nullopt;
  const auto motion = [&](int joint) {
    return Motion(recordings, [joint](std::span<const float> row) { return row[joint]; });
  };
  if (repair.partners.empty()) {
    for (const int joint : repair.joints) {
      if (motion(joint) < kStill) return robot.joints[joint].name + " does not move";
    }
    return std::nullopt;
  }
  bool moves = false;
  for (size_t i = 0; i < repair.joints.size(); ++i) {
    const int a = repair.joints[i];
    const int b = repair.partners[i];
    const double larger = std::max(motion(a), motion(b));
    const double apart =
        Motion(recordings, [a, b](std::span<const float> row) { return row[a] - row[b]; });
    if (apart > std::max(kStill, kAlikeShare * larger)) return std::nullopt;
    moves = moves || larger >= kStill;
  }
  return absl::StrCat("those joints ", moves ? "move alike" : "do not move");
}

}  // namespace landfall::transfer
