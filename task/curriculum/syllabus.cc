#include "task/curriculum/syllabus.h"

#include <algorithm>
#include <cmath>

namespace landfall::task {
namespace {

int At(const std::vector<int>& values, int index) {
  return index < std::ssize(values) ? values[index] : 0;
}

void Apply(const proto::Syllabus::Stage& stage, proto::Conditions& conditions) {
  for (const auto& [setting, range] : stage.changes()) *conditions.mutable_ranges(setting) = range;
}

proto::Conditions ConditionsAt(const proto::Syllabus& syllabus, const Progress& progress) {
  proto::Conditions conditions;
  *conditions.mutable_ranges() = syllabus.ranges();
  conditions.set_stage(At(progress.stages, 0));
  for (int i = 0; i < syllabus.tracks_size(); ++i) {
    Apply(syllabus.tracks(i).stages(At(progress.stages, i)), conditions);
    if (i > 0) conditions.add_track_stages(At(progress.stages, i));
  }
  for (int i = 0; i < syllabus.widenings_size(); ++i) {
    const proto::Bound& bound = syllabus.widenings(i).bound();
    proto::Range& range = *conditions.mutable_ranges(bound.setting());
    const double value = BoundAt(syllabus, i, At(progress.steps, i));
    bound.high() ? range.set_high(value) : range.set_low(value);
  }
  return conditions;
}

}  // namespace

Progress EndOf(const proto::Syllabus& syllabus) {
  Progress end{.steps = std::vector(syllabus.widenings_size(), syllabus.widening_steps())};
  for (const proto::Syllabus::Track& track : syllabus.tracks())
    end.stages.push_back(track.stages_size() - 1);
  return end;
}

proto::Conditions TrainingConditions(const proto::Syllabus& syllabus, const Progress& progress) {
  proto::Conditions conditions = ConditionsAt(syllabus, progress);
  for (const proto::Syllabus::Widening& widening : syllabus.widenings()) {
    *conditions.add_bounds() = widening.bound();
    conditions.set_pinned_share(syllabus.pinned_share());
  }
  return conditions;
}

proto::Conditions EvaluationConditions(const proto::Syllabus& syllabus, const Progress& progress) {
  proto::Conditions conditions = ConditionsAt(syllabus, progress);
  Apply(syllabus.evaluation(), conditions);
  return conditions;
}

double BoundAt(const proto::Syllabus& syllabus, int widening, int step) {
  const proto::Bound& bound = syllabus.widenings(widening).bound();
  const proto::Range& first = syllabus.ranges(bound.setting());
  return std::lerp(bound.high() ? first.high() : first.low(), syllabus.widenings(widening).limit(),
                   std::min(1.0, static_cast<double>(step) / syllabus.widening_steps()));
}

Range WidestRange(const proto::Syllabus& syllabus, int setting) {
  const proto::Range first = ConditionsAt(syllabus, {}).ranges(setting);
  Range widest{first.low(), first.high()};
  const auto cover = [&widest](double value) {
    widest = {std::min(widest.low, value), std::max(widest.high, value)};
  };
  const auto cover_stage = [&](const proto::Syllabus::Stage& stage) {
    if (const auto found = stage.changes().find(setting); found != stage.changes().end()) {
      cover(found->second.low());
      cover(found->second.high());
    }
  };
  for (const proto::Syllabus::Track& track : syllabus.tracks())
    std::ranges::for_each(track.stages(), cover_stage);
  cover_stage(syllabus.evaluation());
  for (const proto::Syllabus::Widening& widening : syllabus.widenings()) {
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
