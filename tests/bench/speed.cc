// Usage: landfall-bench RUN
//
// Times, on one thread, the round that would follow RUN's last checkpoint: as a worker runs it, as
// bare mj_step calls through the same states and controls, and its inference alone. Then
// its update: on one thread, with LibTorch's autograd, and on two threads.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/median.h"
#include "common/base/packed.h"
#include "common/base/thread_pool.h"
#include "common/store/run_folder.h"
#include "learner/training/agent.h"
#include "task/rollout/load.h"
#include "task/rollout/training_runner.h"

namespace landfall {
namespace {

constexpr int kRepeats = 7;

template <typename Work>
double CpuMicroseconds(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) * 1e6 / CLOCKS_PER_SEC;
}

// The physics of one unit, cut into stretches of one episode. A replay sets the whole state once
// per stretch, so it is spared the swapping that a worker does. MuJoCo's solver stops within its
// tolerance, so each step starts from the recorded positions and velocities.
class Recording {
 public:
  Recording(rollout::TrainingRunner& runner, const rollout::Actor& actor, const proto::Unit& unit,
            int envs)
      : world_(runner.environment().task().world),
        model_(mj_copyModel(nullptr, world_.model.get())),
        data_(mj_makeData(model_.get())) {
    std::vector<size_t> open(envs);
    int calls = 0;
    runner.environment().simulator().set_probe([&](const mjModel& model, const mjData& data) {
      const int env = calls / world_.substeps % envs;
      const bool first_of_unit = calls < envs * world_.substeps && calls % world_.substeps == 0;
      ++calls;
      if (first_of_unit || data.time == 0) {
        open[env] = stretches_.size();
        Stretch& stretch =
            stretches_.emplace_back(std::vector<double>(world_.patch.size()),
                                    std::vector<double>(mj_stateSize(&model, mjSTATE_INTEGRATION)));
        world_.patch.Save(model, stretch.patch);
        mj_getState(&model, &data, stretch.state.data(), mjSTATE_INTEGRATION);
      }
      Stretch& stretch = stretches_[open[env]];
      stretch.steps.insert(stretch.steps.end(), data.qpos, data.qpos + model.nq);
      stretch.steps.insert(stretch.steps.end(), data.qvel, data.qvel + model.nv);
      stretch.steps.insert(stretch.steps.end(), data.qfrc_applied, data.qfrc_applied + model.nv);
    });
    CHECK_OK(runner.Run(actor, unit).status());
    runner.environment().simulator().set_probe(nullptr);
  }

  void Replay() {
    const size_t nq = model_->nq;
    const size_t nv = model_->nv;
    for (const Stretch& stretch : stretches_) {
      world_.patch.Load(stretch.patch, *model_);
      mj_setState(model_.get(), data_.get(), stretch.state.data(), mjSTATE_INTEGRATION);
      for (size_t at = 0; at < stretch.steps.size(); at += nq + 2 * nv) {
        CHECK_LT(std::abs(stretch.steps[at + nq - 1] - data_->qpos[nq - 1]), 1e-3)
            << "the replay left the recorded states";
        std::copy_n(&stretch.steps[at], nq, data_->qpos);
        std::copy_n(&stretch.steps[at + nq], nv, data_->qvel);
        std::copy_n(&stretch.steps[at + nq + nv], nv, data_->qfrc_applied);
        mj_step(model_.get(), data_.get());
      }
    }
  }

 private:
  struct Stretch {
    std::vector<double> patch;
    std::vector<double> state;
    // For each: positions, velocities and applied forces.
    std::vector<double> steps;
  };

  const sim::World& world_;
  sim::ModelPtr model_;
  sim::DataPtr data_;
  std::vector<Stretch> stretches_;
};

void Measure(const store::RunFolder& folder) {
  const auto task = rollout::LoadTask(folder.experiment_file()).value();
  const proto::Checkpoint checkpoint = folder.ReadCheckpoint().value();
  const rollout::Actor actor = rollout::Actor::Create(*task, checkpoint.versions(0)).value();
  const rollout::Plan plan(task->experiment());
  rollout::TrainingRunner runner(task);

  std::vector<std::string> units;
  std::vector<Recording> recordings;
  std::vector<proto::UnitResult> results;
  for (int shard = 0; shard < plan.shards(); ++shard) {
    proto::Unit unit;
    unit.set_round(checkpoint.totals().updates());
    unit.set_shard(shard);
    unit.set_states(checkpoint.shard_states(shard));
    units.push_back(unit.SerializeAsString());
    recordings.emplace_back(runner, actor, unit, plan.EnvCount(shard));
    results.push_back(runner.Run(actor, unit).value());
  }
  const auto observations = Unpacked<float>(results.front().trajectory().observations());
  const int rows = plan.EnvCount(0);
  std::vector<float> scratch(actor.network().ScratchSize(rows));
  std::vector<float> actions(static_cast<size_t>(rows) * task->action_size());
  learner::Agent agent(rollout::TaskSpec::Of(task));
  ThreadPool helper(1);
  const auto time_update = [&](const ppo::Executor& executor) {
    CHECK_OK(agent.Load(checkpoint.learner()));
    std::vector<proto::UnitResult> round = results;
    const absl::Time start = absl::Now();
    CHECK_OK(agent.Learn(round, checkpoint.totals().updates(), executor).status());
    return absl::ToDoubleMicroseconds(absl::Now() - start);
  };

  std::vector<double> worker(kRepeats);
  std::vector<double> bare(kRepeats);
  std::vector<double> inference(kRepeats);
  std::vector<double> update(kRepeats);
  std::vector<double> autograd(kRepeats);
  std::vector<double> two_threads(kRepeats);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    // Shard by shard in turn, so that a change in the machine's speed meets both alike.
    for (int shard = 0; shard < plan.shards(); ++shard) {
      worker[repeat] += CpuMicroseconds([&] {
        proto::Unit unit;
        CHECK(unit.ParseFromString(units[shard]));
        CHECK(!runner.Run(actor, unit).value().SerializeAsString().empty());
      });
      bare[repeat] += CpuMicroseconds([&] { recordings[shard].Replay(); });
    }
    inference[repeat] = CpuMicroseconds([&] {
      for (int64_t done = 0; done < plan.batch_samples(); done += rows) {
        actor.network().Forward(observations, rows, task->observation_size(), scratch, actions);
      }
    });
    update[repeat] = time_update({});
    autograd[repeat] = time_update({ppo::Device::kReference});
    two_threads[repeat] =
        time_update({.parallel_for = std::bind_front(&ThreadPool::ParallelFor, &helper)});
  }
  const auto samples = static_cast<double>(plan.batch_samples());
  std::cout
      << absl::StrFormat(
             R"({"mujoco_version": "%s", "bare_step_us_per_sample": %g, "worker_us_per_sample": %g, )"
             R"("inference_us_per_sample": %g, "update_us_per_sample": %g, )"
             R"("autograd_us_per_sample": %g, "two_thread_update_us_per_sample": %g})",
             mj_versionString(), MedianOf(bare) / samples, MedianOf(worker) / samples,
             MedianOf(inference) / samples, MedianOf(update) / samples,
             MedianOf(autograd) / samples, MedianOf(two_threads) / samples)
      << "\n";
}

}  // namespace
}  // namespace landfall

int main(int argc, char** argv) {
  QCHECK_EQ(argc, 2) << "usage: landfall-bench RUN";
  landfall::Measure(landfall::store::RunFolder(argv[1]));
}
