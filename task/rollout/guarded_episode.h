#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/safety/layer.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// Puts the runtime's safety layer between an episode's policy and its servos. The layer sees the
// same late and noisy readings as the policy.
class GuardedEpisode {
 public:
  // `environment` has just been reset, and must outlive it.
  GuardedEpisode(task::Environment& environment, const policy::SafetySpec& spec);

  // Call it after the reset and after each step, while the episode's readings are the current ones.
  void ReadSensors();

  // One step of the layer. Returns the targets that it sends in place of `wanted`.
  std::span<const float> Pass(std::span<const float> wanted);

  [[nodiscard]] bool has_stopped() const { return layer_.phase() == LANDFALL_PHASE_STOPPED; }
  // Whether the last target was held back by the joint's torque limit.
  [[nodiscard]] bool HeldBack(size_t joint) const { return layer_.servos().is_saturated(joint); }

  // A stop outranks any other ending but a divergence.
  void Record(proto::EpisodeRecord& record) const;

 private:
  std::span<const float> AddSignal(const char* signal, size_t size);

  task::Environment& environment_;
  runtime::SafetyLayer layer_;
  std::vector<std::pair<const char*, std::vector<float>>> signals_;
  // It points into those.
  runtime::Measured measured_;
  std::vector<LandfallMotorCommand> commands_;
  int steps_ = 0;
};

}  // namespace landfall::rollout
