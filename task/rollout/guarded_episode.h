#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/safety/layer.h"
#include "task/environment/environment.h"

namespace landfall::rollout {

// Puts the runtime's safety layer between an episode's policy and its servos. The layer sees the
// same delayed and noisy readings as the policy.
class GuardedEpisode {
 public:
  // `environment` must have just been reset, and must outlive this object.
  GuardedEpisode(task::Environment& environment, const policy::SafetySpec& spec);

  // Call this after the reset and after each step, while the simulator's readings are this
  // episode's.
  void ReadSensors();

  // Runs one step of the safety layer, and returns the targets that it sends in place of `wanted`.
  std::span<const float> Pass(std::span<const float> wanted);

  [[nodiscard]] bool has_stopped() const { return layer_.phase() == LANDFALL_PHASE_STOPPED; }
  // Whether the last target was held back by the joint's torque limit.
  [[nodiscard]] bool HeldBack(size_t joint) const { return layer_.servos().is_saturated(joint); }

  // If the safety layer stopped the robot, records that as the episode's ending, unless the episode
  // diverged.
  void Record(proto::EpisodeRecord& record) const;

 private:
  std::span<const float> AddSignal(const char* signal, size_t size);

  task::Environment& environment_;
  runtime::SafetyLayer layer_;
  std::vector<std::pair<const char*, std::vector<float>>> signals_;
  // Its spans point into `signals_`.
  runtime::Measured measured_;
  std::vector<LandfallMotorCommand> commands_;
  std::vector<float> inputs_;
  int steps_ = 0;
};

}  // namespace landfall::rollout
