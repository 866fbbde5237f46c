#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "transfer/identify/replay.h"

namespace landfall::transfer {

inline constexpr size_t kLeastWindows = 4;

struct Fit {
  // The half width of a 95% interval, in deviations: Student's t for so few windows.
  [[nodiscard]] double IntervalFactor() const;
  // Of the sum of each unknown times its slope.
  [[nodiscard]] double DeviationOf(std::span<const double> slopes) const;
  [[nodiscard]] double Deviation(size_t unknown) const;

  // By unknown, and [unknowns, unknowns].
  std::vector<double> values;
  std::vector<double> covariance;
  // Those that had a range and were not held.
  std::vector<size_t> free;
  size_t windows = 0;
  // By window: what the fit predicts for its `measured`.
  std::vector<std::vector<double>> predicted;
};

// The places of `most` among `count` things, evenly spread, or of all if there are no more.
std::vector<size_t> EvenlyChosen(size_t count, size_t most);
Evidence Thinned(const Evidence& evidence, size_t most_windows);

struct FitOptions {
  int starts = 1;
  // Of two unknowns that do the same to this log, hold the later one at its start.
  bool holds_doubles = false;
  // Where the search begins; by default, at the unknowns' starts.
  std::vector<double> first;
};

// Minimises the simulation error over the windows, whose starts are estimated along with the
// unknowns. The covariance comes from leaving out one window at a time, so it holds for errors that
// are correlated within a window.
absl::StatusOr<Fit> FitUnknowns(const ReplayModel& replay_model, const Evidence& evidence,
                                const FitOptions& options, const ExecutionOptions& execution);

// `values` with each latency at the best point of a grid. Errors have a minimum for every period of
// the motion, so no slope leads there.
std::vector<double> WithBestLatency(const ReplayModel& replay_model, const Evidence& evidence,
                                    std::vector<double> values, Replayers& replayers);

}  // namespace landfall::transfer
