#include "transfer/logs/unwrap.h"
#include "transfer/logs/recording.h"
#include "transfer/logs/units.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace landfall::transfer {
namespace {

// The tolerance for rounding and noise, in rad, where an angle wraps and at a joint's end stop.
constexpr double kSlack = 0.1;
// No joint moves this far between two measurements, so a larger jump is a wrap-around.
constexpr double kWrapJump = 0.75 * kTurn;
// A servo that has had time to settle is within this angle of its target.
constexpr double kTrackingTolerance = 0.25 * kTurn;

// The rows from `first` up to, but not including, `end`.
struct Rows {
  size_t first;
  size_t end;
};

// One joint's values in a series.
class Angles {
 public:
  Angles(Series& series, size_t joint) : series_(series), joint_(joint) {}

  [[nodiscard]] size_t size() const { return series_.times.size(); }
  [[nodiscard]] double time_s(size_t row) const { return series_.times[row]; }
  double operator[](size_t row) const { return series_.Row(row)[joint_]; }
  [[nodiscard]] double Jump(size_t row) const { return (*this)[row] - (*this)[row - 1]; }
  [[nodiscard]] double At(double time_s) const { return (*this)[series_.RowAt(time_s)]; }

  [[nodiscard]] std::pair<double, double> Extremes(Rows rows) const {
    std::pair extremes((*this)[rows.first], (*this)[rows.first]);
    for (size_t row = rows.first; row < rows.end; ++row)
      extremes = {std::min(extremes.first, (*this)[row]), std::max(extremes.second, (*this)[row])};
    return extremes;
  }

  // Angles that wrap stay within one turn near 0. Degrees that were taken for radians do not.
  [[nodiscard]] bool MayWrap() const {
    const auto [low, high] = Extremes({0, size()});
    return high - low <= kTurn + kSlack && low > -2 * kTurn && high < 2 * kTurn;
  }

  void AddTurns(Rows rows, double turns) {
    for (size_t row = rows.first; row < rows.end; ++row)
      series_.Row(row)[joint_] = static_cast<float>((*this)[row] + turns * kTurn);
  }

 private:
  Series& series_;
  size_t joint_;
};

// Splits `size` rows into consecutive pieces. A new piece begins at each row for which `starts`
// returns true.
template <typename Starts>
std::vector<Rows> SplitRows(size_t size, Starts starts) {
  std::vector<Rows> pieces;
  for (size_t row = 0; row < size; ++row) {
    if (row == 0 || starts(row)) pieces.push_back({row, row});
    ++pieces.back().end;
  }
  return pieces;
}

class JointUnwrapper {
 public:
  JointUnwrapper(const policy::JointSpec& joint, size_t index, double gap_s, Recording& recording)
      : joint_(joint),
        driven_(recording.driven),
        positions_(recording.signals[kPosition], index),
        targets_(recording.signals[kTarget], index),
        pieces_(SplitRows(positions_.size(), [&](size_t row) {
          return positions_.time_s(row) - positions_.time_s(row - 1) > gap_s ||
                 StartsEpisode(positions_, row);
        })) {}

  void Run() {
    if (std::isnan(positions_[0])) return;
    const bool is_servo = joint_.mode == policy::JointSpec::Mode::kPosition;
    const bool targets_may_wrap = is_servo && targets_.MayWrap();
    bool wraps = false;
    if (positions_.MayWrap()) {
      wraps = HasWrapAround();
      if (wraps) MakeContinuous();
      for (const Rows piece : pieces_) {
        if (is_servo && !targets_may_wrap) MoveToTargets(piece, wraps);
        MoveIntoRange(piece);
      }
    }
    if (targets_may_wrap) MoveTargets(wraps || !positions_.MayWrap());
  }

 private:
  [[nodiscard]] bool StartsEpisode(const Angles& angles, size_t row) const {
    const auto next = std::ranges::upper_bound(driven_, angles.time_s(row - 1), {}, &Span::from_s);
    return next != driven_.end() && next != driven_.begin() && next->from_s <= angles.time_s(row);
  }

  [[nodiscard]] bool FitsRange(const Angles& angles, Rows rows, double turns) const {
    const auto [low, high] = angles.Extremes(rows);
    return low + turns * kTurn >= joint_.lower_limit - kSlack &&
           high + turns * kTurn <= joint_.upper_limit + kSlack;
  }

  [[nodiscard]] bool HasWrapAround() const {
    for (const Rows piece : pieces_) {
      for (size_t row = piece.first + 1; row < piece.end; ++row) {
        if (std::abs(positions_.Jump(row)) > kWrapJump) return true;
      }
    }
    return false;
  }

  void MakeContinuous() {
    for (size_t row = 1; row < positions_.size(); ++row) {
      if (!StartsEpisode(positions_, row))
        positions_.AddTurns({row, row + 1}, -std::round(positions_.Jump(row) / kTurn));
    }
  }

  void MoveToTargets(Rows piece, bool is_known_to_wrap) {
    double sum = 0;
    for (size_t row = piece.first; row < piece.end; ++row)
      sum += targets_.At(positions_.time_s(row)) - positions_[row];
    const double turns = std::round(sum / static_cast<double>(piece.end - piece.first) / kTurn);
    // Unless the positions are known to wrap, every row has to be the same number of turns from its
    // target. Targets in degrees would be so only by chance.
    for (size_t row = piece.first; !is_known_to_wrap && row < piece.end; ++row) {
      const double error = targets_.At(positions_.time_s(row)) - positions_[row] - turns * kTurn;
      if (std::abs(error) > kTrackingTolerance) return;
    }
    if (FitsRange(positions_, piece, turns)) positions_.AddTurns(piece, turns);
  }

  void MoveIntoRange(Rows piece) {
    if (FitsRange(positions_, piece, 0)) return;
    const auto [low, high] = positions_.Extremes(piece);
    const double turns = low < joint_.lower_limit - kSlack
                             ? std::ceil((joint_.lower_limit - kSlack - low) / kTurn)
                             : std::floor((joint_.upper_limit + kSlack - high) / kTurn);
    if (FitsRange(positions_, piece, turns)) positions_.AddTurns(piece, turns);
  }

  // Adds whole turns to the targets. A target may really step by over half a turn, so the number of
  // turns is taken from where the joint goes next.
  void MoveTargets(bool is_known_to_wrap) {
    const std::vector<Rows> runs = SplitRows(targets_.size(), [this](size_t row) {
      return std::abs(targets_.Jump(row)) > kTurn / 2 || StartsEpisode(targets_, row);
    });
    for (const Rows run : runs) {
      const double offset = MeanOffset(run);
      const double turns = std::round(offset / kTurn);
      const bool is_near = std::abs(offset - turns * kTurn) < kTrackingTolerance;
      const bool is_possible = FitsRange(targets_, run, turns) || !FitsRange(targets_, run, 0);
      if ((is_known_to_wrap || is_near) && is_possible) targets_.AddTurns(run, turns);
    }
  }

  // The mean of position minus target over the second half of `run`. Each position is taken at the
  // last moment of its target, when the servo has had the most time to settle.
  [[nodiscard]] double MeanOffset(Rows run) const {
    const size_t first = (run.first + run.end) / 2;
    double sum = 0;
    for (size_t row = first; row < run.end; ++row) {
      const double end_s = row + 1 < targets_.size() ? targets_.time_s(row + 1) - 1e-6
                                                     : std::numeric_limits<double>::infinity();
      sum += positions_.At(end_s) - targets_[row];
    }
    return sum / static_cast<double>(run.end - first);
  }

  const policy::JointSpec& joint_;
  const std::vector<Span>& driven_;
  Angles positions_;
  Angles targets_;
  // The rows of the positions, split at gaps and at the starts of episodes, across which the joint
  // may have moved anywhere.
  std::vector<Rows> pieces_;
};

}  // namespace

void UnwrapAngles(const sim::World& world, Recording& recording) {
  const sim::Robot& robot = world.robot;
  const double gap_s = kGapSteps * recording.Get(kPosition).MedianStep();
  for (size_t i = 0; i < robot.joints.size(); ++i) {
    if (world.model->jnt_type[robot.joint_ids[i]] == mjJNT_HINGE)
      JointUnwrapper(robot.joints[i], i, gap_s, recording).Run();
  }
}

}  // namespace landfall::transfer
