#include "task/compile/engine_choice.h"

#include "absl/strings/str_cat.h"
#include "common/config/key_error.h"
#include "sim/engine/lanes/support.h"

namespace landfall::task {

absl::Status ChooseEngine(Task& task) {
  const std::string& wanted = task.experiment().physics().engine();
  if (wanted == NameOf(sim::EngineKind::kMujoco)) {
    task.engine_reason = "`physics.engine` is `mujoco`";
    return absl::OkStatus();
  }
  const absl::Status support = RequireLanes(task);
  if (support.ok()) {
    task.engine = sim::EngineKind::kLanes;
    task.engine_reason = "lanes support all of the task";
    return absl::OkStatus();
  }
  if (wanted == NameOf(sim::EngineKind::kLanes)) {
    return config::KeyPath{"physics", "engine"}.Error(
        absl::StrCat(support.message(), "; use `auto` or `mujoco`"));
  }
  task.engine_reason =
      absl::StrCat(support.message(), "; MuJoCo's steps take up to 25 times as long");
  return absl::OkStatus();
}

absl::Status RequireLanes(const Task& task) {
  const std::optional<std::string> feature = sim::lanes::UnsupportedFeature(task.world);
  return feature ? absl::InvalidArgumentError("lanes do not support " + *feature)
                 : absl::OkStatus();
}

}  // namespace landfall::task
