#include "task/curriculum/motion_starts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace landfall::task {
namespace {

constexpr double kBinS = 0.5;
// A failure has its cause earlier, so it also counts for this many bins before its own.
constexpr int kLeadBins = 3;

}  // namespace

CurriculumSpec::Motion MotionBins(const proto::Motion& motion, int steps, double period_s) {
  CurriculumSpec::Motion bins;
  bins.set_steps(steps);
  bins.set_bins(std::clamp(static_cast<int>(std::lround(steps * period_s / kBinS)), 1, steps));
  bins.set_beginning_share(motion.beginning_share());
  bins.set_failure_share(motion.failure_share());
  return bins;
}

int BinOf(const CurriculumSpec::Motion& motion, int64_t step) {
  return static_cast<int>(std::min<int64_t>(step, motion.steps() - 1) * motion.bins() /
                          motion.steps());
}

std::vector<float> StartProbabilities(const CurriculumSpec::Motion& motion,
                                      std::span<const double> failure_rates) {
  std::vector<double> blame(motion.bins());
  for (int bin = 0; bin < std::ssize(failure_rates); ++bin) {
    for (int earlier = std::max(0, bin - kLeadBins); earlier <= bin; ++earlier)
      blame[earlier] += failure_rates[bin];
  }
  const double total = std::accumulate(blame.begin(), blame.end(), 0.0);
  std::vector<float> probabilities(motion.bins());
  std::ranges::transform(blame, probabilities.begin(), [&](double own) {
    const double even = 1.0 / motion.bins();
    return static_cast<float>(
        (1 - motion.beginning_share()) *
        (total > 0 ? std::lerp(even, own / total, motion.failure_share()) : even));
  });
  return probabilities;
}

int DrawMotionStart(const CurriculumSpec::Motion& motion, std::span<const float> probabilities,
                    Random random) {
  double left = random.Uniform();
  for (int bin = 0; bin < std::min<ptrdiff_t>(motion.bins(), std::ssize(probabilities)); ++bin) {
    left -= probabilities[bin];
    if (left < 0)
      return static_cast<int>((bin + random.Uniform()) * motion.steps() / motion.bins());
  }
  return 0;
}

}  // namespace landfall::task
