#include "common/rollout/blueprint.h"

#include "common/task/environment.h"

namespace landfall::rollout {

Blueprint Blueprint::Of(const std::shared_ptr<const task::Task>& task) {
  Mirror observation_mirror = task->actor.mirror;
  observation_mirror.Append(task->critic.mirror);
  return {.bundle = task->bundle,
          .controller = task->actor.spec,
          .syllabus = task->syllabus,
          .observation_size = task->observation_size(),
          .measure_channels = task->MeasureChannels(),
          .state_bytes = task::Environment(task).state_bytes(),
          .observation_mirror = observation_mirror,
          .action_mirror = task->action_mirror,
          .demonstrations = task->demonstrations};
}

}  // namespace landfall::rollout
