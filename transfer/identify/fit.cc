#include "transfer/identify/fit.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "transfer/identify/solve.h"

namespace landfall::transfer {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Point = Linearization::Point;

// Each starting point gets a few steps on a few windows. The best one continues on all windows.
constexpr size_t kScreeningWindows = 8;
constexpr int kScreeningSteps = 6;
constexpr std::array kStepsBetweenWeighings = {4, 6, 10};
// The standard deviation that the model of a push adds, as a share of a fitted value.
constexpr double kPushModelError = 0.04;
// The curvature of the prior in the middle of a range, in units of 1 / width^2.
constexpr double kPriorInformation = 16 / (kLogitDeviation * kLogitDeviation);

// One window's information matrix and gradient for the unknowns, after eliminating the corrections
// to its initial state (a Schur complement).
struct WindowInformation {
  MatrixXd information;
  VectorXd gradient;
};

std::vector<WindowInformation> WindowInformationAt(const Point& point, Linearization& model) {
  model.Differentiate(point);
  const auto corrections = static_cast<Index>(model.correction_size());
  std::vector<WindowInformation> all;
  for (size_t window = 0; window < model.windows(); ++window) {
    const MatrixXd slopes = model.Derivatives(window);
    const Index unknowns = slopes.cols() - corrections;
    MatrixXd both = slopes.transpose() * slopes;
    VectorXd gradient = slopes.transpose() * model.Errors(window);
    both.diagonal().tail(corrections).array() += 1;
    gradient.tail(corrections) += Eigen::Map<const VectorXd>(
        &point.corrections[window * model.correction_size()], corrections);
    const MatrixXd own = both.bottomRightCorner(corrections, corrections);
    const MatrixXd shared = both.bottomLeftCorner(corrections, unknowns);
    const MatrixXd absorbed = own.llt().solve(shared).transpose();
    all.push_back({both.topLeftCorner(unknowns, unknowns) - absorbed * shared,
                   gradient.head(unknowns) - absorbed * gradient.tail(corrections)});
  }
  return all;
}

MatrixXd TotalInformation(const std::vector<WindowInformation>& windows) {
  const Index size = windows.front().gradient.size();
  MatrixXd total = kPriorInformation * MatrixXd::Identity(size, size);
  for (const WindowInformation& one : windows) total += one.information;
  return total;
}

MatrixXd Inverse(const MatrixXd& matrix) {
  return matrix.llt().solve(MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

// The covariance of the unknowns, in units of their prior ranges' widths. The jackknife sums how
// far the fit would move without each window. Adding half of the plain least-squares covariance
// keeps a few lucky windows from looking certain.
MatrixXd Covariance(const std::vector<WindowInformation>& windows) {
  const MatrixXd total = TotalInformation(windows);
  const MatrixXd plain = Inverse(total);
  MatrixXd covariance = 0.5 * (plain + kPriorInformation * plain * plain);
  for (const WindowInformation& one : windows) {
    const VectorXd shift = MatrixXd(total - one.information).llt().solve(one.gradient);
    covariance += shift * shift.transpose();
  }
  // Where the log says little, the shifts go far outside the prior ranges. The fit itself cannot,
  // so the prior bounds the covariance.
  return Inverse(Inverse(covariance) +
                 0.5 * kPriorInformation * MatrixXd::Identity(total.rows(), total.cols()));
}

// Keeps each unknown whose effect the earlier unknowns cannot imitate.
std::vector<size_t> WithoutRedundant(const std::vector<size_t>& free, const MatrixXd& information) {
  constexpr double kLeastOwnShare = 0.02;
  std::vector<size_t> kept;
  MatrixXd rest = information;
  for (Index i = 0; i < rest.rows(); ++i) {
    if (rest(i, i) < kLeastOwnShare * information(i, i)) continue;
    kept.push_back(free[i]);
    const VectorXd column = rest.col(i);
    rest -= column * column.transpose() / column[i];
  }
  return kept;
}

Point PointAt(std::vector<double> values, const Linearization& model) {
  return {std::move(values), std::vector<double>(model.windows() * model.correction_size())};
}

std::vector<double> BestStart(const ReplayModel& replay_model, const Evidence& all,
                              const std::vector<size_t>& free, const std::vector<double>& first,
                              int starts, const std::function<void()>& tick, Replayers& replayers) {
  const Evidence few = Thinned(all, kScreeningWindows);
  Linearization model(replay_model, few, free, replayers);
  std::pair best(std::numeric_limits<double>::infinity(), first);
  for (int start = 0; start < starts; ++start) {
    Point point = PointAt(first, model);
    Random random(start);
    for (size_t i = 0; start > 0 && i < free.size(); ++i) {
      const task::Range prior = replay_model.unknowns[free[i]].prior;
      point.values[free[i]] = std::lerp(prior.low, prior.high, random.Uniform(0.1, 0.9));
    }
    model.Evaluate(point);
    model.Reweigh(/*with_torques=*/false);
    Solve(replay_model, free, kScreeningSteps, tick, model, point);
    // Another starting point must be clearly better than the first, because it can end anywhere
    // along the directions that the log leaves undetermined.
    const double misfit =
        model.Misfit() - (start == 0 ? 0.1 * static_cast<double>(all.channels.size()) : 0);
    if (misfit < best.first) best = {misfit, point.values};
  }
  return best.second;
}

double MisfitAt(std::vector<double> values, Linearization& model) {
  model.Evaluate(PointAt(std::move(values), model));
  return model.Misfit();
}

// The misfit and the value at even steps over the prior range of one latency, with all else held.
std::vector<std::pair<double, double>> ScanLatency(const ReplayModel& replay_model, size_t latency,
                                                   int points, std::vector<double> values,
                                                   Linearization& model) {
  const Unknown& unknown = replay_model.unknowns[latency];
  std::vector<std::pair<double, double>> scan;
  for (int k = 0; k < points; ++k) {
    values[latency] = unknown.prior.low + (k + 0.5) / points * unknown.width();
    scan.emplace_back(MisfitAt(values, model), values[latency]);
  }
  return scan;
}

Point Descend(const ReplayModel& replay_model, const std::vector<size_t>& free,
              std::vector<double> values, const std::function<void()>& tick, Linearization& model) {
  Point point = PointAt(std::move(values), model);
  model.Evaluate(point);
  for (const int iterations : kStepsBetweenWeighings) {
    model.Reweigh(/*with_torques=*/iterations != kStepsBetweenWeighings.front());
    Solve(replay_model, free, iterations, tick, model, point);
  }
  return point;
}

// The first scan of the latency had wrong values of the other unknowns, so the descent from there
// can end in a side valley. This descends once more if another latency now explains the log better.
Point DescendTwice(const ReplayModel& replay_model, const Evidence& evidence,
                   const std::vector<size_t>& free, std::vector<double> values,
                   const std::function<void()>& tick, Linearization& model, Replayers& replayers) {
  Point first = Descend(replay_model, free, std::move(values), tick, model);
  const auto is_latency = [&](size_t i) {
    return replay_model.unknowns[i].Is(task::Category::kLatency);
  };
  if (std::ranges::none_of(free, is_latency)) return first;
  Linearization judge(replay_model, evidence, {}, replayers);
  const double misfit = MisfitAt(first.values, judge);
  values = WithBestLatency(replay_model, evidence, first.values, replayers);
  if (MisfitAt(values, judge) >= misfit) return first;
  Point second = Descend(replay_model, free, std::move(values), [] {}, model);
  if (MisfitAt(second.values, judge) < misfit) return second;
  model.Evaluate(first);
  return first;
}

// The misfit can be almost level and then rise steeply: over a control period of latency, or over
// any friction at which no foot slips. A fit that ends at that edge looks certain by its curvature.
// So an interval is widened to the starting value, and a latency's to any value, if that explains
// the log at least as well.
void CoverEqualValues(const ReplayModel& replay_model, const Evidence& evidence,
                      Replayers& replayers, Fit& fit) {
  Linearization model(replay_model, evidence, {}, replayers);
  const double fitted = MisfitAt(fit.values, model);
  for (const size_t i : fit.free) {
    const Unknown& unknown = replay_model.unknowns[i];
    std::vector<std::pair<double, double>> others;
    if (unknown.Is(task::Category::kLatency))
      others = ScanLatency(replay_model, i, /*points=*/30, fit.values, model);
    std::vector<double> values = fit.values;
    values[i] = unknown.start;
    others.emplace_back(MisfitAt(std::move(values), model), unknown.start);
    double& variance = fit.covariance[i * (fit.values.size() + 1)];
    for (const auto& [misfit, value] : others) {
      if (misfit <= fitted)
        variance = std::max(variance, std::pow((value - fit.values[i]) / fit.IntervalFactor(), 2));
    }
  }
}

void Describe(const ReplayModel& replay_model, const Evidence& evidence, const Point& point,
              Linearization& model, Replayers& replayers, Fit& fit) {
  const MatrixXd covariance = Covariance(WindowInformationAt(point, model));
  fit.values = point.values;
  fit.covariance.resize(fit.values.size() * fit.values.size());
  for (Index row = 0; row < covariance.rows(); ++row) {
    for (Index column = 0; column < covariance.cols(); ++column) {
      const size_t a = fit.free[row];
      const size_t b = fit.free[column];
      fit.covariance[a * fit.values.size() + b] = covariance(row, column) *
                                                  replay_model.unknowns[a].width() *
                                                  replay_model.unknowns[b].width();
    }
  }
  // A physics step acts as a delay of up to half its length. That error is the same in every
  // window, so the jackknife misses it. So it does the error of the model of a push.
  for (const size_t i : fit.free) {
    if (!replay_model.objects.empty())
      fit.covariance[i * (fit.values.size() + 1)] += std::pow(kPushModelError * fit.values[i], 2);
    if (replay_model.unknowns[i].Is(task::Category::kLatency))
      fit.covariance[i * (fit.values.size() + 1)] += std::pow(250 * replay_model.timestep_s(), 2);
  }
  fit.predicted.resize(fit.windows);
  replayers.ForEach(fit.windows, [&](size_t i, Replayer& replayer) {
    const size_t size = model.correction_size();
    fit.predicted[i].assign(evidence.windows[i].measured.size(),
                            std::numeric_limits<double>::infinity());
    replayer.Replay(evidence.windows[i], evidence.channels, fit.values,
                    std::span(point.corrections).subspan(i * size, size), fit.predicted[i]);
  });
}

}  // namespace

double Fit::IntervalFactor() const {
  const auto freedom = static_cast<double>(windows - 1);
  return 1.96 + 2.37 / freedom + 3.9 / (freedom * freedom);
}

double Fit::DeviationOf(std::span<const double> slopes) const {
  double variance = 0;
  for (const size_t a : free) {
    for (const size_t b : free)
      variance += slopes[a] * covariance[a * values.size() + b] * slopes[b];
  }
  return std::sqrt(std::max(0.0, variance));
}

double Fit::Deviation(size_t unknown) const {
  return std::sqrt(covariance[unknown * (values.size() + 1)]);
}

std::vector<size_t> EvenlyChosen(size_t count, size_t most) {
  std::vector<size_t> chosen(std::min(count, most));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = (2 * i + 1) * count / (2 * chosen.size());
  return chosen;
}

Evidence Thinned(const Evidence& evidence, size_t most_windows) {
  Evidence few{evidence.channels};
  for (const size_t i : EvenlyChosen(evidence.windows.size(), most_windows))
    few.windows.push_back(evidence.windows[i]);
  return few;
}

std::vector<double> WithBestLatency(const ReplayModel& replay_model, const Evidence& evidence,
                                    std::vector<double> values, Replayers& replayers) {
  Linearization model(replay_model, evidence, {}, replayers);
  for (size_t i = 0; !evidence.windows.empty() && i < values.size(); ++i) {
    const Unknown& unknown = replay_model.unknowns[i];
    if (!unknown.Is(task::Category::kLatency) || unknown.width() == 0) continue;
    std::pair best(std::numeric_limits<double>::infinity(), values[i]);
    for (const auto& point : ScanLatency(replay_model, i, /*points=*/20, values, model))
      best = std::min(best, point);
    values[i] = best.second;
    // Only the first latency is searched, since any other would share the same delay.
    break;
  }
  return values;
}

absl::StatusOr<Fit> FitUnknowns(const ReplayModel& replay_model, const Evidence& evidence,
                                const FitOptions& options, const ExecutionOptions& execution) {
  Fit fit{.windows = evidence.windows.size()};
  if (fit.windows < kLeastWindows)
    return absl::InvalidArgumentError(
        absl::StrCat("the logs give ", fit.windows, " windows with the motors on, and a fit needs ",
                     kLeastWindows,
                     "; each window needs rig.window_s of log with no gap of over five usual time "
                     "steps, so record more, or stamp each row with its own time"));
  std::vector<double> values = options.first.empty() ? replay_model.Starts() : options.first;
  for (size_t i = 0; i < values.size(); ++i) {
    const Unknown& unknown = replay_model.unknowns[i];
    if (unknown.width() == 0) continue;
    fit.free.push_back(i);
    // The search starts inside the range, because the logit's gradient vanishes at the ends.
    values[i] = std::clamp(values[i], unknown.prior.low + 0.03 * unknown.width(),
                           unknown.prior.high - 0.03 * unknown.width());
  }
  if (fit.free.empty())
    return config::KeyPath{"randomizers"}.Error(
        "needs a randomizer with a range to fit, such as joint_friction_nm");
  int steps = 0;
  int planned = options.starts > 1 ? options.starts * kScreeningSteps : 0;
  for (const int more : kStepsBetweenWeighings) planned += more;
  const std::function<void()> tick = [&] {
    execution.show(
        static_cast<double>(++steps) / planned,
        absl::StrCat("fitting ", fit.free.size(), " parameters to ", fit.windows, " windows"));
  };

  Replayers replayers(replay_model, execution.threads);
  values = WithBestLatency(replay_model, evidence, std::move(values), replayers);
  if (options.holds_redundant) {
    Linearization model(replay_model, evidence, fit.free, replayers);
    const Point point = PointAt(values, model);
    model.Evaluate(point);
    model.Reweigh();
    const std::vector<size_t> kept =
        WithoutRedundant(fit.free, TotalInformation(WindowInformationAt(point, model)));
    for (const size_t i : std::exchange(fit.free, kept)) {
      if (!std::ranges::binary_search(kept, i)) values[i] = replay_model.unknowns[i].start;
    }
  }
  if (options.starts > 1)
    values = BestStart(replay_model, evidence, fit.free, values, options.starts, tick, replayers);
  Linearization model(replay_model, evidence, fit.free, replayers);
  const Point point =
      DescendTwice(replay_model, evidence, fit.free, std::move(values), tick, model, replayers);
  model.Reweigh();
  Describe(replay_model, evidence, point, model, replayers, fit);
  CoverEqualValues(replay_model, evidence, replayers, fit);
  return fit;
}

}  // namespace landfall::transfer
