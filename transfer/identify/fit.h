#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "transfer/replay/replay.h"

namespace landfall::transfer {

inline constexpr size_t kLeastWindows = 4;

struct Fit {
  // The half-width of a 95% interval in standard deviations, from Student's t for this many
  // windows.
  [[nodiscard]] double IntervalFactor() const;
  // The standard deviation of the sum of each unknown times its slope.
  [[nodiscard]] double DeviationOf(std::span<const double> slopes) const;
  [[nodiscard]] double Deviation(size_t unknown) const;

  // `values` has one entry for each unknown, and `covariance` is [unknowns, unknowns].
  std::vector<double> values;
  std::vector<double> covariance;
  // The indices of the unknowns that were fitted: those that had a range and were not held fixed.
  std::vector<size_t> free;
  size_t windows = 0;
  // For each window, the fit's prediction of Window::measured.
  std::vector<std::vector<double>> predicted;
};

// Returns `most` evenly spread indices below `count`, or all of them if there are no more.
std::vector<size_t> EvenlyChosen(size_t count, size_t most);
Evidence Thinned(const Evidence& evidence, size_t most_windows);

struct FitOptions {
  // The number of starting points to try.
  int starts = 1;
  // If two unknowns have the same effect on this log, hold the later one at its starting value.
  bool holds_redundant = false;
  // The values at which the search begins. If empty, it begins at each unknown's `start`.
  std::vector<double> first;
};

// Minimises the simulation error over the windows, and estimates each window's initial state along
// with the unknowns. The covariance comes from leaving out one window at a time, so it holds for
// errors that are correlated within a window.
absl::StatusOr<Fit> FitUnknowns(const ReplayModel& replay_model, const Evidence& evidence,
                                const FitOptions& options, const ExecutionOptions& execution);

// Returns `values` with the first free latency set by a grid search. The error has a local minimum
// for every period of the motion, so gradient descent would not find the right one.
std::vector<double> WithBestLatency(const ReplayModel& replay_model, const Evidence& evidence,
                                    std::vector<double> values, Replayers& replayers);

}  // namespace landfall::transfer
