#include "task/curriculum/curriculum_spec.h"

#include <algorithm>
#include <cmath>

#include "task/curriculum/motion_starts.h"

namespace landfall::task {
namespace {

int At(const std::vector<int>& values, int index) {
  return index < std::ssize(values) ? values[index] : 0;
}

void Apply(const CurriculumSpec::Stage& stage, proto::Conditions& conditions) {
  for (const auto& [setting, range] : stage.changes()) *conditions.mutable_ranges(setting) = range;
}

proto::Conditions ConditionsAt(const CurriculumSpec& curriculum_spec, const Progress& progress) {
  proto::Conditions conditions;
  *conditions.mutable_ranges() = curriculum_spec.ranges();
  conditions.set_stage(At(progress.stages, 0));
  for (int i = 0; i < curriculum_spec.tracks_size(); ++i) {
    Apply(curriculum_spec.tracks(i).stages(At(progress.stages, i)), conditions);
    if (i > 0) conditions.add_track_stages(At(progress.stages, i));
  }
  for (int i = 0; i < curriculum_spec.widenings_size(); ++i) {
    const proto::Bound& bound = curriculum_spec.widenings(i).bound();
    proto::Range& range = *conditions.mutable_ranges(bound.setting());
    const double value = BoundAt(curriculum_spec, i, At(progress.steps, i));
    bound.high() ? range.set_high(value) : range.set_low(value);
  }
  return conditions;
}

}  // namespace

Progress EndOf(const CurriculumSpec& curriculum_spec) {
  Progress end{.steps =
                   std::vector(curriculum_spec.widenings_size(), curriculum_spec.widening_steps())};
  for (const CurriculumSpec::Track& track : curriculum_spec.tracks())
    end.stages.push_back(track.stages_size() - 1);
  return end;
}

proto::Conditions TrainingConditions(const CurriculumSpec& curriculum_spec,
                                     const Progress& progress) {
  proto::Conditions conditions = ConditionsAt(curriculum_spec, progress);
  for (const CurriculumSpec::Widening& widening : curriculum_spec.widenings()) {
    *conditions.add_bounds() = widening.bound();
    conditions.set_pinned_share(curriculum_spec.pinned_share());
  }
  for (const float probability :
       StartProbabilities(curriculum_spec.motion(), progress.motion_failure_rates))
    conditions.add_motion_starts(probability);
  return conditions;
}

proto::Conditions EvaluationConditions(const CurriculumSpec& curriculum_spec,
                                       const Progress& progress) {
  proto::Conditions conditions = ConditionsAt(curriculum_spec, progress);
  Apply(curriculum_spec.evaluation(), conditions);
  return conditions;
}

double BoundAt(const CurriculumSpec& curriculum_spec, int widening, int step) {
  const proto::Bound& bound = curriculum_spec.widenings(widening).bound();
  const proto::Range& first = curriculum_spec.ranges(bound.setting());
  return std::lerp(bound.high() ? first.high() : first.low(),
                   curriculum_spec.widenings(widening).limit(),
                   std::min(1.0, static_cast<double>(step) / curriculum_spec.widening_steps()));
}

Range WidestRange(const CurriculumSpec& curriculum_spec, int setting) {
  const proto::Range first = ConditionsAt(curriculum_spec, {}).ranges(setting);
  Range widest{first.low(), first.high()};
  const auto cover = [&widest](double value) {
    widest = {std::min(widest.low, value), std::max(widest.high, value)};
  };
  const auto cover_stage = [&](const CurriculumSpec::Stage& stage) {
    if (const auto found = stage.changes().find(setting); found != stage.changes().end()) {
      cover(found->second.low());
      cover(found->second.high());
    }
  };
  for (const CurriculumSpec::Track& track : curriculum_spec.tracks())
    std::ranges::for_each(track.stages(), cover_stage);
  cover_stage(curriculum_spec.evaluation());
  for (const CurriculumSpec::Widening& widening : curriculum_spec.widenings()) {
    if (widening.bound().setting() == setting) cover(widening.limit());
  }
  return widest;
}

proto::Conditions Pinned(proto::Conditions conditions, int setting, double value) {
  conditions.mutable_ranges(setting)->set_low(value);
  conditions.mutable_ranges(setting)->set_high(value);
  return conditions;
}

}  // namespace landfall::task
