#include "task/rollout/guarded_episode.h"

#include <algorithm>

#include "task/rollout/robot_sensors.h"

namespace landfall::rollout {

GuardedEpisode::GuardedEpisode(task::Environment& environment, const policy::SafetySpec& spec)
    : environment_(environment),
      layer_(environment.task().actor.spec, spec, /*limit_scale=*/1,
             runtime::SafetyLayer::Use::kEpisode),
      commands_(layer_.joints().size()),
      inputs_(environment.inputs().size()) {
  // The layer gets the same inputs as it does in the runtime.
  const auto& inputs = environment.task().actor.spec.inputs;
  const auto size_of = [&inputs](const char* name) {
    const auto input = std::ranges::find(inputs, name, &policy::InputSpec::name);
    return input != inputs.end() ? input->size : 0;
  };
  const size_t joints = environment.task().world.robot.joints.size();
  measured_ = {AddSignal("joint_pos", joints), AddSignal("joint_vel", joints),
               AddSignal("base_quat", spec.max_tilt_rad > 0 ? 4 : size_of("base_quat")),
               AddSignal("base_ang_vel", size_of("base_ang_vel")),
               AddSignal("command", size_of("command"))};
  measured_.inputs = inputs_;
}

std::span<const float> GuardedEpisode::AddSignal(const char* signal, size_t size) {
  return signals_.emplace_back(signal, size).second;
}

void GuardedEpisode::ReadSensors() {
  for (auto& [signal, values] : signals_) ReadSensor(environment_, signal, values);
  std::ranges::copy(environment_.inputs(), inputs_.begin());
}

std::span<const float> GuardedEpisode::Pass(std::span<const float> wanted) {
  layer_.Watch(steps_++ * environment_.task().world.period_s(), measured_);
  layer_.Command(wanted, measured_, commands_);
  return layer_.servos().targets();
}

void GuardedEpisode::Record(proto::EpisodeRecord& record) const {
  if (!has_stopped() || record.ending() == proto::EpisodeRecord::DIVERGED) return;
  record.set_ending(proto::EpisodeRecord::STOPPED);
  record.set_success(false);
  record.set_stop_reason(layer_.cause().reason());
  record.set_stop_message(layer_.cause().message());
}

}  // namespace landfall::rollout
