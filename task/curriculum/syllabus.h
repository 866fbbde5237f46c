// From a place in the curriculum to the conditions that episodes start under.
#pragma once

#include <vector>

#include "proto/unit.pb.h"
#include "task/parameters.h"

namespace landfall::task {

// What is left out is 0, so the empty one is the start.
struct Progress {
  // By track, and by widening.
  std::vector<int> stages;
  std::vector<int> steps;
};

// Every track at its last stage, and every range at its limit.
Progress EndOf(const proto::Syllabus& syllabus);

proto::Conditions TrainingConditions(const proto::Syllabus& syllabus, const Progress& progress);
// With the changes for evaluation, and no pinned episodes.
proto::Conditions EvaluationConditions(const proto::Syllabus& syllabus, const Progress& progress);

// Where a widening's bound stands after `step` steps.
double BoundAt(const proto::Syllabus& syllabus, int widening, int step);

// The span of all the ranges that a setting can have.
Range WidestRange(const proto::Syllabus& syllabus, int setting);

// `conditions` with one setting fixed.
proto::Conditions Pinned(proto::Conditions conditions, int setting, double value);

}  // namespace landfall::task
