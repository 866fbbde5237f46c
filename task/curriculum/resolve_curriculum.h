#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/experiment.pb.h"
#include "proto/unit.pb.h"
#include "task/parameters.h"

namespace landfall::task {

// A term's parameter that a stage may change.
struct Setting {
  std::string section;
  std::string term;
  Parameter parameter;
  // The parameter's range until a stage changes it.
  Range first;
};

// Checks the curriculum and resolves its names against `candidates`. The result's settings are all
// the randomizers' ranges, followed by the other candidates that the curriculum changes.
absl::StatusOr<CurriculumSpec> ResolveCurriculum(const proto::Curriculum& curriculum,
                                                 std::span<const Setting> candidates);

}  // namespace landfall::task
