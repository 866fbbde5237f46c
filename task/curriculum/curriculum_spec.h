// From a place in the curriculum to the conditions that episodes start under.
#pragma once

#include <vector>

#include "proto/unit.pb.h"
#include "task/parameters.h"

namespace landfall::task {

// A curriculum with every stage's ranges written out. The message keeps its released name.
using CurriculumSpec = proto::Syllabus;

// What is left out is 0, so the empty one is the start.
struct Progress {
  // By track, and by widening.
  std::vector<int> stages;
  std::vector<int> steps;
};

// Every track at its last stage, and every range at its limit.
Progress EndOf(const CurriculumSpec& curriculum_spec);

proto::Conditions TrainingConditions(const CurriculumSpec& curriculum_spec,
                                     const Progress& progress);
// With the changes for evaluation, and no pinned episodes.
proto::Conditions EvaluationConditions(const CurriculumSpec& curriculum_spec,
                                       const Progress& progress);

// Where a widening's bound stands after `step` steps.
double BoundAt(const CurriculumSpec& curriculum_spec, int widening, int step);

// The span of all the ranges that a setting can have.
Range WidestRange(const CurriculumSpec& curriculum_spec, int setting);

// `conditions` with one setting fixed.
proto::Conditions Pinned(proto::Conditions conditions, int setting, double value);

}  // namespace landfall::task
