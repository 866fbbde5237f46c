#include "transfer/compare/recompute.h"

#include <algorithm>
#include <cmath>

namespace landfall::transfer {
namespace {

// Gathers the policy's inputs at `time_s`. Returns false if the recording lacks one of them.
bool InputsAt(const policy::ControllerSpec& controller, const Recording& recording, double time_s,
              std::vector<float>& inputs) {
  inputs.clear();
  for (const policy::InputSpec& input : controller.inputs) {
    const Series& series = recording.Get(input.name);
    if (series.empty()) return false;
    std::ranges::copy(series.Row(series.RowAt(time_s)), std::back_inserter(inputs));
  }
  return std::ranges::none_of(inputs, isnanf);
}

}  // namespace

Agreement Recompute(const policy::Policy& policy, std::span<const Recording> recordings) {
  policy::PolicyRunner runner(policy);
  std::vector<float> inputs;
  std::vector<float> targets(policy.controller.joints.size());
  Agreement agreement;
  for (const Recording& recording : recordings) {
    if (recording.weights_sha256 == "none") continue;
    const Series& logged = recording.Get(recording.Get(kWanted).empty() ? kTarget : kWanted);
    for (const Span& episode : recording.episodes) {
      runner.Reset();
      const double taken_over_s = recording.FirstCorrection(episode.from_s);
      for (size_t row =
               std::ranges::lower_bound(logged.times, episode.from_s) - logged.times.begin();
           row < logged.times.size() && logged.times[row] <= episode.to_s &&
           logged.times[row] < taken_over_s &&
           InputsAt(policy.controller, recording, logged.times[row], inputs);
           ++row, ++agreement.steps) {
        runner.Step(inputs, targets);
        for (size_t i = 0; i < targets.size(); ++i)
          agreement.largest_error =
              std::fmax(agreement.largest_error, std::abs(targets[i] - logged.Row(row)[i]));
      }
    }
  }
  return agreement;
}

}  // namespace landfall::transfer
