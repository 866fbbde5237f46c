#include "transfer/logs/recording.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "common/base/median.h"

namespace landfall::transfer {
namespace {

// The smoothing window extends this far to each side, and over at least kMinHalfWindowRows rows.
constexpr double kHalfWindowS = 0.02;
constexpr size_t kMinHalfWindowRows = 3;

}  // namespace

size_t Series::RowAt(double time_s) const {
  return std::max<ptrdiff_t>(1, std::ranges::upper_bound(times, time_s) - times.begin()) - 1;
}

double Series::Between(double time_s, size_t column) const {
  const size_t row = RowAt(time_s);
  if (row + 1 == times.size() || time_s <= times[row]) return Row(row)[column];
  return std::lerp(Row(row)[column], Row(row + 1)[column],
                   (time_s - times[row]) / (times[row + 1] - times[row]));
}

void Series::Held(double from_s, double to_s, std::span<float> means) const {
  std::ranges::fill(means, 0);
  double begin_s = from_s;
  for (size_t row = RowAt(from_s); begin_s < to_s; ++row) {
    const double end_s = row + 1 < times.size() ? std::min(to_s, times[row + 1]) : to_s;
    const auto share = static_cast<float>((end_s - begin_s) / (to_s - from_s));
    for (size_t i = 0; i < width; ++i) means[i] += share * Row(row)[i];
    begin_s = end_s;
  }
}

void Series::Smoothed(double time_s, std::span<double> smooth, std::span<double> rates) const {
  // A cubic must not be extrapolated, so the nearest end stands for a time outside the series.
  time_s = std::clamp(time_s, times.front(), times.back());
  const size_t middle = RowAt(time_s);
  const size_t first =
      std::min(RowAt(time_s - kHalfWindowS), middle - std::min(middle, kMinHalfWindowRows));
  const size_t last = std::min(times.size() - 1,
                               std::max(RowAt(time_s + kHalfWindowS), middle + kMinHalfWindowRows));
  const double half_window_s = 1.2 * std::max({time_s - times[first], times[last] - time_s, 1e-9});
  // The small ridge term keeps the system solvable when there are too few rows for a cubic.
  Eigen::Matrix4d normal = 1e-9 * Eigen::Matrix4d::Identity();
  Eigen::Matrix4Xd sums = Eigen::Matrix4Xd::Zero(4, static_cast<Eigen::Index>(width));
  for (size_t row = first; row <= last; ++row) {
    const double x = (times[row] - time_s) / half_window_s;
    const Eigen::Vector4d powers(1, x, x * x, x * x * x);
    const Eigen::Vector4d weighted = (1 - x * x) * powers;
    normal += weighted * powers.transpose();
    for (Eigen::Index i = 0; i < sums.cols(); ++i) sums.col(i) += weighted * Row(row)[i];
  }
  const Eigen::LDLT<Eigen::Matrix4d> solver(normal);
  for (Eigen::Index i = 0; i < sums.cols(); ++i) {
    const Eigen::Vector4d cubic = solver.solve(Eigen::Vector4d(sums.col(i)));
    smooth[i] = cubic[0];
    rates[i] = cubic[1] / half_window_s;
  }
}

double Series::MedianStep() const {
  if (times.size() < 2) return 0;
  std::vector<double> steps(times.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = times[i + 1] - times[i];
  return MedianOf(std::move(steps));
}

const Series& Recording::Get(std::string_view signal) const {
  static const auto& none = *new Series();
  const auto found = signals.find(signal);
  return found == signals.end() ? none : found->second;
}

std::vector<Span> Recording::Stretches() const {
  const Series& measured = Measured();
  const double gap_s = kGapSteps * measured.MedianStep();
  std::vector<Span> stretches;
  for (const Span& span : driven) {
    const size_t known = stretches.size();
    for (size_t row = measured.RowAt(span.from_s);
         row < measured.times.size() && measured.times[row] <= span.to_s; ++row) {
      const double time_s = measured.times[row];
      if (time_s < span.from_s) continue;
      if (stretches.size() == known || time_s - stretches.back().to_s > gap_s)
        stretches.push_back({time_s, time_s});
      stretches.back().to_s = time_s;
    }
  }
  return stretches;
}

double Recording::FirstCorrection(double from_s) const {
  const Series& marks = Get(kCorrected);
  for (size_t row = marks.RowAt(from_s); row < marks.times.size(); ++row) {
    if (marks.times[row] >= from_s && marks.Row(row)[0] != 0) return marks.times[row];
  }
  return INFINITY;
}

Recording Recording::Excerpt(Span span) const {
  Recording part{.name = name, .kp = kp, .kd = kd, .weights_sha256 = weights_sha256};
  for (const auto& [signal, whole] : signals) {
    const ptrdiff_t first =
        std::ranges::lower_bound(whole.times, span.from_s) - whole.times.begin();
    const ptrdiff_t end = std::ranges::upper_bound(whole.times, span.to_s) - whole.times.begin();
    const auto width = static_cast<ptrdiff_t>(whole.width);
    if (first < end)
      part.signals[signal] = {
          whole.width,
          {whole.times.begin() + first, whole.times.begin() + end},
          {whole.values.begin() + first * width, whole.values.begin() + end * width}};
  }
  for (const Span& one : part.Get(kTarget).empty() ? std::span<const Span>() : driven)
    part.driven.push_back({std::max(one.from_s, span.from_s), std::min(one.to_s, span.to_s)});
  for (const Span& one : episodes) {
    if (one.from_s >= span.from_s && one.from_s <= span.to_s)
      part.episodes.push_back({one.from_s, std::min(one.to_s, span.to_s)});
  }
  return part;
}

}  // namespace landfall::transfer
