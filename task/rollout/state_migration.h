// Converts the environments' states that release 0.1 stored to whole states of the current layout.
#pragma once

#include <optional>
#include <string>

#include "task/rollout/task_spec.h"

namespace landfall::rollout {

// Release 0.1 stored an episode's parameters among its dynamic state, and kept a fixed list of the
// arrays that mj_setConst derives from randomized masses. Returns nullopt for states that differ in
// any other way, as they do where the observation `draws` was twice its size.
std::optional<std::string> MigrateStates(const std::shared_ptr<const task::Task>& task,
                                         const TaskSpec& task_spec, std::string_view states,
                                         int count);

}  // namespace landfall::rollout
