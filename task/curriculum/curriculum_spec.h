// Turns a run's progress through its curriculum into the conditions that episodes start under.
#pragma once

#include <vector>

#include "proto/unit.pb.h"
#include "task/parameters.h"

namespace landfall::task {

// A curriculum with every stage's ranges written out. The proto message keeps the name that it was
// released with.
using CurriculumSpec = proto::Syllabus;

// How far a run has come through its curriculum. Missing entries count as 0, so an empty Progress
// is the start.
struct Progress {
  // The current stage of each track, and the number of steps that each bound of automatic domain
  // randomization (ADR) has widened by.
  std::vector<int> stages;
  std::vector<int> steps;
  // For each bin of a motion clip, the share of the recent episodes in it that failed there.
  std::vector<double> motion_failure_rates;
};

// The progress at which every track is at its last stage and every ADR bound is at its limit.
Progress EndOf(const CurriculumSpec& curriculum_spec);

proto::Conditions TrainingConditions(const CurriculumSpec& curriculum_spec,
                                     const Progress& progress);
// The conditions at `progress` with `curriculum.evaluation` applied. No episode is pinned to an ADR
// bound, and a motion clip is played from its beginning.
proto::Conditions EvaluationConditions(const CurriculumSpec& curriculum_spec,
                                       const Progress& progress);

// The value of the ADR bound with the index `widening`, after it has widened by `step` steps.
double BoundAt(const CurriculumSpec& curriculum_spec, int widening, int step);

// The smallest range that covers every range that the setting has anywhere in the curriculum.
Range WidestRange(const CurriculumSpec& curriculum_spec, int setting);

// Returns `conditions` with the range of one setting narrowed to the single `value`.
proto::Conditions Pinned(proto::Conditions conditions, int setting, double value);

}  // namespace landfall::task
