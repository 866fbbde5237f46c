#include "transfer/conditions.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/config/experiment_file.h"
#include "common/rollout/load.h"
#include "common/store/run_folder.h"

namespace landfall::transfer {
namespace {

// Hard limits may be out of any policy's reach, so a run is judged on the ranges that it learned.
void SetLearnedRanges(const proto::Syllabus& trained, const proto::CurriculumState& state,
                      const proto::Syllabus& evaluated, proto::Conditions& conditions) {
  for (int i = 0; i < trained.widenings_size(); ++i) {
    const proto::Bound& bound = trained.widenings(i).bound();
    const auto key = std::ranges::find(evaluated.keys(), trained.keys(bound.setting()));
    if (key == evaluated.keys().end()) continue;
    proto::Range& range =
        *conditions.mutable_ranges(static_cast<int>(key - evaluated.keys().begin()));
    const double value =
        task::BoundAt(trained, i, i < state.widenings_size() ? state.widenings(i).step() : 0);
    bound.high() ? range.set_high(value) : range.set_low(value);
  }
}

bool IsOverridden(const config::Tree& root, const std::string& key) {
  const config::Tree* tree = &root;
  for (const std::string_view step : absl::StrSplit(key, '.')) {
    tree = tree->Find(step);
    if (tree == nullptr) return false;
  }
  // Only a file has lines.
  return tree->location.line == 0;
}

}  // namespace

absl::StatusOr<Setting> SettingFor(const EvaluationOptions& options,
                                   const proto::Checkpoint& checkpoint) {
  const std::string own = store::RunFolder(options.run).experiment_file();
  const std::string file = options.conditions.empty() ? own : options.conditions;
  ABSL_ASSIGN_OR_RETURN(const auto task, rollout::LoadTask(file, options.overrides));
  const proto::Syllabus& syllabus = task->syllabus;
  task::Progress progress = task::EndOf(syllabus);
  if (options.stage > progress.stages[0]) {
    return absl::InvalidArgumentError(absl::StrCat("--stage: the run has stages 0 to ",
                                                   progress.stages[0], ", not ",
                                                   options.stage.value_or(0)));
  }
  progress.stages[0] = options.stage.value_or(progress.stages[0]);
  proto::Conditions conditions = task::EvaluationConditions(syllabus, progress);

  if (file == own && checkpoint.curriculum().widenings_size() + syllabus.widenings_size() > 0) {
    ABSL_ASSIGN_OR_RETURN(const auto trained, rollout::LoadTask(own));
    SetLearnedRanges(trained->syllabus, checkpoint.curriculum(), syllabus, conditions);
    for (const auto& [setting, range] : syllabus.evaluation().changes())
      *conditions.mutable_ranges(setting) = range;
  }
  ABSL_ASSIGN_OR_RETURN(const config::ExperimentFile read,
                        config::ReadExperimentFile(file, options.overrides));
  for (int i = 0; i < syllabus.keys_size(); ++i) {
    if (IsOverridden(read.tree, syllabus.keys(i)))
      *conditions.mutable_ranges(i) = syllabus.ranges(i);
  }
  return Setting{task, std::move(conditions)};
}

}  // namespace landfall::transfer
