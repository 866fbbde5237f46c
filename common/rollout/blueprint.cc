#include "common/rollout/blueprint.h"

#include "common/task/environment.h"

namespace landfall::rollout {

Blueprint Blueprint::Of(const std::shared_ptr<const task::Task>& task) {
  return {.bundle = task->bundle,
          .controller = task->actor.spec,
          .syllabus = task->syllabus,
          .observation_size = task->observation_size(),
          .measure_channels = task->MeasureChannels(),
          .state_bytes = task::Environment(task).state_bytes()};
}

}  // namespace landfall::rollout
