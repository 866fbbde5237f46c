#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <ostream>
#include <vector>

#include "absl/log/check.h"
#include "common/base/packed.h"
#include "sim/engine/lanes/engine.h"
#include "task/rollout/training_runner.h"

namespace landfall {

template <typename Work>
double CpuMicroseconds(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) * 1e6 / CLOCKS_PER_SEC;
}

// A unit's states as a worker has them if it ran the shard's previous round, as it usually has.
inline std::vector<std::byte> WholeStatesOf(task::Environment& environment,
                                            const proto::Unit& unit) {
  const size_t envs = unit.states().size() / environment.packed_state_bytes();
  std::vector<std::byte> states(envs * environment.state_bytes());
  for (size_t env = 0; env < envs; ++env) {
    environment.Unpack(
        std::as_bytes(std::span(unit.states())).subspan(env * environment.packed_state_bytes()),
        std::span(states).subspan(env * environment.state_bytes(), environment.state_bytes()), 0);
  }
  return states;
}

// The state and the forces before each physics step of one unit, to time either engine on exactly
// the same steps.
class Recording {
 public:
  Recording(const std::shared_ptr<const task::Task>& task, const rollout::Actor& actor,
            const proto::Unit& unit)
      : world_(task->world),
        model_(mj_copyModel(nullptr, world_.model.get())),
        data_(mj_makeData(model_.get())),
        envs_(rollout::Plan(task->experiment()).EnvCount(unit.shard())) {
    rollout::TrainingRunner runner(task, task->engine, /*lanes=*/1);
    std::vector<Step> pending;
    runner.environment().simulator().set_probe([&](const mjModel& model, const mjData& data) {
      Step& step =
          pending.emplace_back(data.time == 0, std::vector<double>(world_.patch.size()),
                               std::vector<double>(mj_stateSize(&model, sim::kStoredPhysics)));
      world_.patch.Save(model, step.patch);
      mj_getState(&model, &data, step.physics.data(), sim::kStoredPhysics);
      for (const int dof : world_.robot.velocity_indices)
        step.efforts.push_back(data.qfrc_applied[dof]);
      for (const int control : world_.robot.control_indices)
        step.efforts.push_back(data.ctrl[control]);
    });
    runner.set_watcher([&](int env, sim::State /*state*/, const task::StepResult& /*result*/) {
      std::vector<Step>& steps =
          envs_[env - rollout::Plan(task->experiment()).FirstEnv(unit.shard())];
      std::ranges::move(pending, std::back_inserter(steps));
      pending.clear();
    });
    CHECK_OK(runner.Run(actor, unit).status());
  }

  // Each environment takes its steps in one go, so it is spared the swapping that a worker does.
  void ReplayInMujoco() {
    for (const std::vector<Step>& steps : envs_) {
      for (const Step& step : steps) {
        if (step.starts_episode || &step == steps.data()) {
          world_.patch.Load(step.patch, *model_);
          sim::CompensateNominalMasses(world_, *model_);
        }
        mj_setState(model_.get(), data_.get(), step.physics.data(), sim::kStoredPhysics);
        const double* effort = step.efforts.data();
        for (const int dof : world_.robot.velocity_indices) data_->qfrc_applied[dof] = *effort++;
        for (const int control : world_.robot.control_indices) data_->ctrl[control] = *effort++;
        mj_step(model_.get(), data_.get());
      }
    }
  }

  // Returns the microseconds spent in Engine::Advance, which include passing the efforts in and
  // the joints' readings out. `slots` must be the only ones in `layout`.
  double ReplayInLanes(sim::LanesEngine& engine, const sim::SimulationSlots& slots,
                       const sim::StateLayout& layout) const {
    constexpr size_t kWidth = sim::FastestLaneCount(sim::EngineKind::kLanes);
    std::vector<std::byte> states(kWidth * layout.bytes());
    std::vector<sim::Lane> lanes;
    for (size_t i = 0; i < kWidth; ++i) {
      lanes.push_back(sim::MakeLane(world_, static_cast<int>(i)));
      lanes[i].state = std::span(states).subspan(i * layout.bytes(), layout.bytes());
    }
    std::chrono::duration<double, std::micro> spent{};
    std::vector<sim::Lane*> batch;
    for (size_t first = 0; first < envs_.size(); first += kWidth) {
      for (size_t index = 0; index == 0 || !batch.empty(); ++index) {
        batch.clear();
        for (size_t env = first; env < std::min(first + kWidth, envs_.size()); ++env) {
          if (index >= envs_[env].size()) continue;
          const Step& step = envs_[env][index];
          sim::Lane& lane = *batch.emplace_back(&lanes[env - first]);
          std::ranges::copy(step.patch, slots.patch(lane.state).begin());
          std::ranges::copy(step.physics, slots.physics(lane.state).begin());
          lane.efforts = step.efforts;
          lane.has_diverged = false;
          engine.Load(lane);
        }
        const auto start = std::chrono::steady_clock::now();
        engine.Advance(batch, 0);
        spent += std::chrono::steady_clock::now() - start;
      }
    }
    return spent.count();
  }

  // Writes each step's mj_getState for kStoredPhysics and then its efforts, as raw doubles.
  void Write(std::ostream& out) const {
    for (const std::vector<Step>& steps : envs_) {
      for (const Step& step : steps) out << Packed(step.physics) << Packed(step.efforts);
    }
  }

 private:
  struct Step {
    bool starts_episode;
    std::vector<double> patch;
    std::vector<double> physics;
    std::vector<double> efforts;
  };

  const sim::World& world_;
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::vector<std::vector<Step>> envs_;
};

}  // namespace landfall
