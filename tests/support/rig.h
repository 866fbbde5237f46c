// Small models whose behaviour has a closed form, run as experiments.
#pragma once

#include <string>
#include <vector>

#include "task/environment/environment.h"
#include "tests/support/fixtures.h"

namespace landfall {

// One environment of a task with the joint "spin" in it, at 50 Hz with 1 ms physics steps. Unless
// the settings say otherwise, an action is that joint's torque, of at most 10 N m, and the
// observation is its position.
class Rig {
 public:
  // A wheel of 1 kg and 0.5 kg m2 on a vertical axle.
  static const std::string& Wheel();
  // A flat block of 2 kg on the ground, with a weightless wheel in it. `more` goes after the
  // bodies.
  static std::string Block(
      const std::string& more = "",
      const std::string& shape = R"(type="box" size=".2 .2 .02" pos="0 0 .02")");

  static absl::StatusOr<std::shared_ptr<const task::Task>> Load(const std::string& model,
                                                                const Words& settings);

  Rig(const std::string& model, const Words& settings,
      sim::EngineKind engine = sim::EngineKind::kMujoco);

  void Reset(uint64_t seed);
  const sim::Readings& Step(float action, int steps = 1);

  std::span<const float> observation() { return environment_.Observation(state_); }
  // After a step.
  const mjModel& model() const { return *model_; }
  const mjData& data() const { return *data_; }
  double Measure(int channel);

 private:
  task::Environment environment_;
  std::vector<std::byte> state_;
  const mjModel* model_ = nullptr;
  const mjData* data_ = nullptr;
};

}  // namespace landfall
