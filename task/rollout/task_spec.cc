#include "task/rollout/task_spec.h"

#include "policy/controller/features.h"
#include "task/environment/environment.h"

namespace landfall::rollout {
namespace {

// `start` is the index at which the group's values begin in the observation.
void AddDrawsEnds(const policy::ControllerSpec& group, int start, std::vector<int>& ends) {
  policy::ControllerSpec before = group;
  before.features.clear();
  for (const policy::FeatureSpec& feature : group.features) {
    if (feature.kind == policy::FeatureSpec::Kind::kInput &&
        group.inputs[feature.input].name == "draws") {
      const int first = start + policy::ObservationSize(before);
      for (int frame = 1; frame <= feature.frames; ++frame)
        ends.push_back(first + frame * group.inputs[feature.input].size);
    }
    before.features.push_back(feature);
  }
}

}  // namespace

TaskSpec TaskSpec::Of(const std::shared_ptr<const task::Task>& task) {
  Mirror observation_mirror = task->actor.mirror;
  observation_mirror.Append(task->critic.mirror);
  const task::Environment environment(task);
  std::vector<int> draws_ends;
  AddDrawsEnds(task->actor.spec, 0, draws_ends);
  AddDrawsEnds(task->critic.spec, task->actor.size, draws_ends);
  return {.bundle = task->bundle,
          .controller = task->actor.spec,
          .curriculum_spec = task->curriculum_spec,
          .observation_size = task->observation_size(),
          .measure_channels = task->MeasureChannels(),
          .engine = task->engine,
          .engine_reason = task->engine_reason,
          .state_bytes = environment.packed_state_bytes(),
          .state_layout = environment.state_layout(),
          .draws_ends = draws_ends,
          .observation_mirror = observation_mirror,
          .action_mirror = task->action_mirror,
          .demonstrations = task->demonstrations};
}

}  // namespace landfall::rollout
