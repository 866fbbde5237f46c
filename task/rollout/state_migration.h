// The environments' states in a record of release 0.1, in today's layout.
#pragma once

#include <optional>
#include <string>

#include "task/rollout/task_spec.h"

namespace landfall::rollout {

// That release stored an episode's parameters among its dynamic state, and kept a fixed list of
// what mj_setConst derives from drawn masses. Returns nothing for states that differ in any other
// way, as they do where `draws` was twice its size.
std::optional<std::string> MigrateStates(const std::shared_ptr<const task::Task>& task,
                                         const TaskSpec& task_spec, std::string_view states,
                                         int count);

}  // namespace landfall::rollout
