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
  // In force until then.
  Range first;
};

// Its settings are the randomizers' ranges, and then those other candidates that something changes.
absl::StatusOr<CurriculumSpec> ResolveCurriculum(const proto::Curriculum& curriculum,
                                                 std::span<const Setting> candidates);

}  // namespace landfall::task
