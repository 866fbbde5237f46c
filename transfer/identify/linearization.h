#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "transfer/replay/replay.h"

namespace landfall::transfer {

// The errors of the replays, and their derivatives, at one point of the search. An error is the
// prediction minus the measurement, weighted so that a typical error is 1.
class Linearization {
 public:
  struct Point {
    // `values` has one entry for each unknown, and `corrections` is [windows, correction_size].
    std::vector<double> values;
    std::vector<double> corrections;

    bool operator==(const Point&) const = default;
  };

  // `free` are the indices of the unknowns to differentiate by. The arguments must outlive this
  // object.
  Linearization(const ReplayModel& replay_model, const Evidence& evidence,
                std::span<const size_t> free, Replayers& replayers);

  [[nodiscard]] size_t windows() const { return evidence_.windows.size(); }
  [[nodiscard]] size_t correction_size() const { return correction_size_; }

  // Both calls keep their results, and do nothing when repeated for the same point.
  void Evaluate(const Point& point);
  void Differentiate(const Point& point);

  // Sets the weights from the errors that were last evaluated. Each channel is weighted by its own
  // scatter. A window that fits far worse than most, as in a fall or a collision, counts less. A
  // search begins without torques, because a sampled torque jumps when a delay crosses a control
  // period, and that makes false minima.
  void Reweigh(bool with_torques = true);

  [[nodiscard]] Eigen::VectorXd Errors(size_t window) const;
  // The Jacobian of a window's errors. Its columns are the free unknowns, each in widths of its
  // prior range, and then the window's corrections.
  [[nodiscard]] Eigen::MatrixXd Derivatives(size_t window) const;
  // The sum over the channels of the log of the mean square error. Lower is better. It does not
  // depend on the weights.
  [[nodiscard]] double Misfit() const;

 private:
  // The two ends of a finite difference in one column of the derivatives.
  [[nodiscard]] std::pair<double, double> StepsOf(const Point& point, size_t window,
                                                  size_t column) const;
  bool ReplayMoved(const Point& point, size_t window, size_t column, double step,
                   Replayer& replayer, const Eigen::Ref<Eigen::VectorXd>& errors) const;
  // Writes a window's unweighted errors. Returns false if the physics diverged.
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
  // These have one entry for each window.
  std::vector<Eigen::VectorXd> errors_;
  std::vector<Eigen::MatrixXd> derivatives_;
  std::vector<Eigen::VectorXd> weights_;
};

}  // namespace landfall::transfer
