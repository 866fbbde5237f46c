#include "task/rollout/task_spec_message.h"

#include <optional>
#include <utility>

#include "common/base/packed.h"
#include "policy/file/policy_file.h"

namespace landfall::rollout {
namespace {

void Store(const Mirror& mirror, proto::MirrorMap& map) {
  map.mutable_twins()->Assign(mirror.partners.begin(), mirror.partners.end());
  map.mutable_signs()->Assign(mirror.signs.begin(), mirror.signs.end());
}

Mirror MirrorOf(const proto::MirrorMap& map) {
  return {{map.twins().begin(), map.twins().end()}, {map.signs().begin(), map.signs().end()}};
}

}  // namespace

proto::Inspection ToMessage(const TaskSpec& task_spec) {
  proto::Inspection message;
  *message.mutable_experiment() = task_spec.experiment();
  message.set_controller(policy::EncodeController(task_spec.controller));
  *message.mutable_syllabus() = task_spec.curriculum_spec;
  message.set_observation_size(task_spec.observation_size);
  message.mutable_measure_channels()->Assign(task_spec.measure_channels.begin(),
                                             task_spec.measure_channels.end());
  message.set_state_bytes(static_cast<int64_t>(task_spec.state_bytes));
  message.set_state_layout(task_spec.state_layout);
  message.mutable_draws_ends()->Assign(task_spec.draws_ends.begin(), task_spec.draws_ends.end());
  Store(task_spec.observation_mirror, *message.mutable_observation_mirror());
  Store(task_spec.action_mirror, *message.mutable_action_mirror());
  message.set_shown_observations(Packed(task_spec.demonstrations.observations));
  message.set_shown_actions(Packed(task_spec.demonstrations.actions));
  message.set_shown_weights(Packed(task_spec.demonstrations.weights));
  message.mutable_shown_starts()->Assign(task_spec.demonstrations.starts.begin(),
                                         task_spec.demonstrations.starts.end());
  message.set_trains_in_lanes(task_spec.engine == sim::EngineKind::kLanes);
  message.set_engine_reason(task_spec.engine_reason);
  return message;
}

absl::StatusOr<std::shared_ptr<const TaskSpec>> FromMessage(const proto::Inspection& message,
                                                            proto::Bundle bundle) {
  std::optional<policy::ControllerSpec> controller = policy::DecodeController(message.controller());
  if (!controller)
    return absl::InvalidArgumentError("the controller has more than 1,024 joints or inputs");
  *bundle.mutable_experiment() = message.experiment();
  return std::make_shared<const TaskSpec>(TaskSpec{
      .bundle = std::move(bundle),
      .controller = *std::move(controller),
      .curriculum_spec = message.syllabus(),
      .observation_size = message.observation_size(),
      .measure_channels = {message.measure_channels().begin(), message.measure_channels().end()},
      .engine = message.trains_in_lanes() ? sim::EngineKind::kLanes : sim::EngineKind::kMujoco,
      .engine_reason = message.engine_reason(),
      .state_bytes = static_cast<size_t>(message.state_bytes()),
      .state_layout = message.state_layout(),
      .draws_ends = {message.draws_ends().begin(), message.draws_ends().end()},
      .observation_mirror = MirrorOf(message.observation_mirror()),
      .action_mirror = MirrorOf(message.action_mirror()),
      .demonstrations = {Unpacked<float>(message.shown_observations()),
                         Unpacked<float>(message.shown_actions()),
                         Unpacked<float>(message.shown_weights()),
                         {message.shown_starts().begin(), message.shown_starts().end()}}});
}

}  // namespace landfall::rollout
