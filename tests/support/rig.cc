#include "tests/support/rig.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "task/rollout/load.h"

namespace landfall {

const std::string& Rig::Wheel() {
  static const std::string kModel =
      R"(<mujoco><worldbody><body name="wheel" pos="0 0 1" simple="false">
      <joint name="spin"/><inertial pos="0 0 0" mass="1" diaginertia=".3 .4 .5"/></body></worldbody></mujoco>)";
  return kModel;
}

std::string Rig::Block(const std::string& more, const std::string& shape) {
  return absl::StrCat(
      R"(<mujoco><option cone="elliptic" noslip_iterations="5"/><worldbody><geom name="floor" type="plane" size="1 1 1"/>
      <body name="block"><freejoint/><geom name="block" mass="2" )",
      shape, R"(/>
      <body><joint name="spin"/><inertial pos="0 0 0" mass="1e-6" diaginertia="1e-6 1e-6 1e-6"/></body></body></worldbody>)",
      more, "</mujoco>");
}

absl::StatusOr<std::shared_ptr<const task::Task>> Rig::Load(const std::string& model,
                                                            const Words& settings) {
  const TempFolder folder;
  folder.Write("rig.xml", model);
  return rollout::LoadTask(folder.Write("rig.yaml", R"(
robot: {model: rig.xml, kp: 20, kd: 4, torque_limit: 10}
scene: {ground: none}
physics: {timestep_ms: 1}
control: {action_scale: 1, action_clip: 100, torque_joints: spin}
episode: {length_s: 3600}
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}}
)"),
                           settings);
}

Rig::Rig(const std::string& model, const Words& settings, sim::EngineKind engine)
    : environment_(Load(model, settings).value(), engine), state_(environment_.state_bytes()) {
  environment_.simulator().set_probe([this](const mjModel& patched, const mjData& data) {
    model_ = &patched;
    data_ = &data;
  });
  Reset(1);
}

void Rig::Reset(uint64_t seed) {
  environment_.Reset(state_,
                     {.random = Random(seed), .step_limit = environment_.task().episode_steps},
                     environment_.task().Stage(0));
}

const sim::Readings& Rig::Step(float action, int steps) {
  for (int step = 0; step < steps; ++step) {
    if (environment_.Step(state_, {&action, 1}).outcome != StepOutcome::kContinued)
      throw std::runtime_error("the rig's episode has ended");
  }
  return environment_.simulator().readings();
}

double Rig::Measure(int channel) {
  proto::EpisodeRecord record;
  environment_.Record(state_, record);
  return record.measures(channel).sum() / record.measures(channel).count();
}

}  // namespace landfall
