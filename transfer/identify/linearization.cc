#include "transfer/identify/linearization.h"

#include <algorithm>
#include <cmath>

namespace landfall::transfer {
namespace {

using Eigen::Index;

// The error given to every sample of a replay that diverged.
constexpr double kDiverged = 1e3;
// Finite-difference steps, as shares of an unknown's prior range. Contacts make the errors jagged,
// so a floating robot needs wider steps. A correction's step is kCorrectionSteps times as large, in
// standard deviations of the initial state.
constexpr double kStep = 1e-3;
constexpr double kContactStep = 1e-2;
constexpr double kCorrectionSteps = 10;
// A shoved object chatters, so only the trend of its errors means anything. That takes central
// differences, over this share of an unknown's value and this much of a correction's deviation.
constexpr double kPushStep = 0.2;
constexpr double kPushCorrectionStep = 0.25;

}  // namespace

Linearization::Linearization(const ReplayModel& replay_model, const Evidence& evidence,
                             std::span<const size_t> free, Replayers& replayers)
    : replay_model_(replay_model),
      evidence_(evidence),
      free_(free),
      replayers_(replayers),
      correction_size_(Replayer::CorrectionSize(replay_model)),
      derivatives_(windows()) {
  for (const Window& window : evidence.windows) {
    errors_.emplace_back(window.measured.size());
    weights_.emplace_back(Eigen::VectorXd::Ones(std::ssize(window.measured)));
  }
}

std::span<const double> Linearization::CorrectionOf(const Point& point, size_t window) const {
  return std::span(point.corrections).subspan(window * correction_size_, correction_size_);
}

bool Linearization::Replay(size_t window, std::span<const double> values,
                           std::span<const double> correction, Replayer& replayer,
                           Eigen::Ref<Eigen::VectorXd> errors) const {
  const Window& piece = evidence_.windows[window];
  if (!replayer.Replay(piece, evidence_.channels, values, correction,
                       std::span(errors.data(), errors.size()))) {
    errors.setConstant(kDiverged);
    return false;
  }
  for (Index i = 0; i < errors.size(); ++i)
    errors[i] = std::isnan(piece.measured[i]) ? 0 : errors[i] - piece.measured[i];
  return true;
}

void Linearization::Evaluate(const Point& point) {
  if (std::exchange(evaluated_, point) == point) return;
  replayers_.ForEach(windows(), [&](size_t window, Replayer& replayer) {
    Replay(window, point.values, CorrectionOf(point, window), replayer, errors_[window]);
  });
}

void Linearization::Differentiate(const Point& point) {
  Evaluate(point);
  if (std::exchange(differentiated_, point) == point) return;
  const size_t columns = free_.size() + correction_size_;
  for (size_t window = 0; window < windows(); ++window)
    derivatives_[window].resize(errors_[window].size(), static_cast<Index>(columns));
  replayers_.ForEach(windows() * columns, [&](size_t job, Replayer& replayer) {
    const size_t window = job / columns;
    const size_t column = job % columns;
    auto slope = derivatives_[window].col(static_cast<Index>(column));
    const auto [back, forth] = StepsOf(point, window, column);
    Eigen::VectorXd from = errors_[window];
    const bool is_usable = ReplayMoved(point, window, column, forth, replayer, slope) &&
                           (back == 0 ? from[0] != kDiverged
                                      : ReplayMoved(point, window, column, back, replayer, from));
    slope = (slope - from) * (is_usable ? 1 / (forth - back) : 0);
  });
}

std::pair<double, double> Linearization::StepsOf(const Point& point, size_t window,
                                                 size_t column) const {
  const bool has_objects = !replay_model_.objects.empty();
  // Alternating the side from window to window cancels the bias of a one-sided difference.
  const double step =
      (replay_model_.robot().floats() ? kContactStep : kStep) * (window % 2 == 0 ? 1 : -1);
  if (column >= free_.size())
    return has_objects ? std::pair(-kPushCorrectionStep, kPushCorrectionStep)
                       : std::pair(0.0, kCorrectionSteps * step);
  const Unknown& unknown = replay_model_.unknowns[free_[column]];
  const double value = point.values[free_[column]];
  const double share = (value - unknown.prior.low) / unknown.width();
  if (!has_objects) return {0, share + step < 0 || share + step > 1 ? -step : step};
  const double reach = std::max(kContactStep, kPushStep * std::abs(value) / unknown.width());
  return {-std::min(reach, share), std::min(reach, 1 - share)};
}

bool Linearization::ReplayMoved(const Point& point, size_t window, size_t column, double step,
                                Replayer& replayer,
                                const Eigen::Ref<Eigen::VectorXd>& errors) const {
  std::vector<double> values = point.values;
  const std::span<const double> own = CorrectionOf(point, window);
  std::vector<double> correction(own.begin(), own.end());
  if (column < free_.size()) {
    values[free_[column]] += step * replay_model_.unknowns[free_[column]].width();
  } else {
    correction[column - free_.size()] += step;
  }
  return Replay(window, values, correction, replayer, errors);
}

Eigen::ArrayXXd Linearization::MeanSquares() const {
  const Index channels = std::ssize(evidence_.channels);
  Eigen::ArrayXXd squares(channels, windows());
  for (Index window = 0; window < squares.cols(); ++window) {
    const Eigen::VectorXd& errors = errors_[window];
    const Eigen::Map<const Eigen::ArrayXXd> by_sample(errors.data(), channels,
                                                      errors.size() / channels);
    squares.col(window) = by_sample.square().rowwise().mean();
  }
  return squares;
}

// Each channel's typical mean square error, with the worst windows clipped. A joint that stands
// still would get an unbounded weight, so a tenth of the mean of its kind is added to each channel.
Eigen::ArrayXd Linearization::Scatter(const Eigen::ArrayXXd& squares) const {
  Eigen::ArrayXd own(squares.rows());
  for (Index i = 0; i < own.size(); ++i) {
    Eigen::ArrayXd sorted = squares.row(i);
    std::sort(sorted.begin(), sorted.end());
    own[i] = sorted.min(sorted[(sorted.size() - 1) * 4 / 5]).mean();
  }
  Eigen::ArrayXd floored = own;
  for (Index i = 0; i < own.size(); ++i) {
    task::Tally kind;
    for (Index k = 0; k < own.size(); ++k) {
      if (evidence_.channels[k].kind == evidence_.channels[i].kind) kind.Add(own[k]);
    }
    floored[i] += 0.1 * kind.sum / kind.count + 1e-12;
  }
  return floored;
}

void Linearization::Reweigh(bool with_torques) {
  constexpr double kTolerated = 4;
  const Eigen::ArrayXXd squares = MeanSquares();
  Eigen::ArrayXd scatter = Scatter(squares);
  for (Index i = 0; !with_torques && i < scatter.size(); ++i) {
    if (evidence_.channels[i].kind == Channel::Kind::kJointTorque) scatter[i] *= 1e4;
  }
  for (Index window = 0; window < squares.cols(); ++window) {
    const double excess = std::max(1.0, (squares.col(window) / scatter).mean() / kTolerated);
    weights_[window] =
        (excess * scatter).rsqrt().matrix().replicate(weights_[window].size() / scatter.size(), 1);
  }
}

double Linearization::Misfit() const { return Scatter(MeanSquares()).log().sum(); }

Eigen::VectorXd Linearization::Errors(size_t window) const {
  return errors_[window].cwiseProduct(weights_[window]);
}

Eigen::MatrixXd Linearization::Derivatives(size_t window) const {
  return weights_[window].asDiagonal() * derivatives_[window];
}

}  // namespace landfall::transfer
