#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "transfer/identify/replay.h"

namespace landfall::transfer {

// The errors of replays and their derivatives, at one point. Errors are predicted less measured,
// weighted so that a usual one is 1.
class Linearization {
 public:
  struct Point {
    // By unknown, and [windows, corrections].
    std::vector<double> values;
    std::vector<double> corrections;

    bool operator==(const Point&) const = default;
  };

  // `free` are the unknowns to differentiate by. The arguments must outlive it.
  Linearization(const ReplayModel& replay_model, const Evidence& evidence,
                std::span<const size_t> free, Replayers& replayers);

  [[nodiscard]] size_t windows() const { return evidence_.windows.size(); }
  [[nodiscard]] size_t correction_size() const { return correction_size_; }

  // Neither repeats what it has done for the same point.
  void Evaluate(const Point& point);
  void Differentiate(const Point& point);

  // From the errors last evaluated. Each channel counts by its own scatter, and a window that fits
  // far worse than most, as in a fall or a collision, counts less.
  // A sampled torque jumps as a delay passes a control period, which makes false minima, so a
  // search begins without torques.
  void Reweigh(bool with_torques = true);

  [[nodiscard]] Eigen::VectorXd Errors(size_t window) const;
  // By the free unknowns, each in widths of its prior range, and then by the window's corrections.
  [[nodiscard]] Eigen::MatrixXd Derivatives(size_t window) const;
  // Lower is better, whatever the weights: the sum over the channels of the log of the mean square.
  [[nodiscard]] double Misfit() const;

 private:
  // Unweighted. Returns false if the physics diverged.
  bool Replay(size_t window, std::span<const double> values, std::span<const double> correction,
              Replayer& replayer, Eigen::Ref<Eigen::VectorXd> errors) const;
  [[nodiscard]] std::span<const double> CorrectionOf(const Point& point, size_t window) const;
  // [channels, windows]
  [[nodiscard]] Eigen::ArrayXXd MeanSquares() const;
  [[nodiscard]] Eigen::ArrayXd Scatter(const Eigen::ArrayXXd& squares) const;

  const ReplayModel& replay_model_;
  const Evidence& evidence_;
  std::span<const size_t> free_;
  Replayers& replayers_;
  size_t correction_size_;
  Point evaluated_;
  Point differentiated_;
  // By window.
  std::vector<Eigen::VectorXd> errors_;
  std::vector<Eigen::MatrixXd> derivatives_;
  std::vector<Eigen::VectorXd> weights_;
};

}  // namespace landfall::transfer
