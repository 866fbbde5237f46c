// Where in a motion clip the episodes start: anywhere, and more often where they fail.
#pragma once

#include <span>
#include <vector>

#include "common/base/random.h"
#include "proto/experiment.pb.h"
#include "task/curriculum/curriculum_spec.h"

namespace landfall::task {

// Divides a clip of `steps` control steps into bins.
CurriculumSpec::Motion MotionBins(const proto::Motion& motion, int steps, double period_s);

// The bin of a control step. Steps after the clip's end count for the last bin.
int BinOf(const CurriculumSpec::Motion& motion, int64_t step);

// The probability of starting in each bin. `failure_rates` has, for each bin, the share of the
// episodes in it that fail there. It is empty if nothing is known yet.
std::vector<float> StartProbabilities(const CurriculumSpec::Motion& motion,
                                      std::span<const double> failure_rates);

// Draws the control step at which an episode starts. It is 0 for the probability that the bins
// leave.
int DrawMotionStart(const CurriculumSpec::Motion& motion, std::span<const float> probabilities,
                    Random random);

}  // namespace landfall::task
