#include "task/rollout/vector_environment.h"

#include <set>

#include "common/base/packed.h"
#include "task/rollout/training_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::rollout {
namespace {

// Any episode that lasts succeeds, so the curriculum passes through its three stages.
std::shared_ptr<const task::Task> ShortEpisodes(const std::string& engine) {
  return TaskOf(kGo2Walk, {"seed=7", "rollout={envs: 40, shard_envs: 40, steps: 4, lag: 1}",
                           "episode.length_s=0.12", "success=null", "curriculum.window_episodes=30",
                           "physics.engine=" + engine});
}

struct Stepped {
  explicit Stepped(const VectorEnvironment& environments)
      : observations(static_cast<size_t>(environments.envs()) *
                     environments.task().observation_size()),
        rewards(environments.envs()),
        outcomes(environments.envs()) {}

  VectorEnvironment::Transition View() { return {observations, rewards, outcomes}; }

  std::vector<float> observations;
  std::vector<float> rewards;
  std::vector<StepOutcome> outcomes;
};

// One step of every environment, out of a trajectory's [envs, steps, width].
template <typename T>
std::vector<T> StepOf(const std::string& packed, const Plan& plan, int step) {
  const std::vector<T> all = Unpacked<T>(packed);
  const size_t width = all.size() / plan.batch_samples();
  std::vector<T> values;
  for (int env = 0; env < plan.envs; ++env)
    std::copy_n(&all[(env * plan.steps + step) * width], width, std::back_inserter(values));
  return values;
}

class VectorEnvironmentIn : public testing::TestWithParam<std::string> {};

TEST_P(VectorEnvironmentIn, DoesWhatARunsWorkersAndCurriculumDo) {
  const auto task = ShortEpisodes(GetParam());
  const Plan plan(task->experiment());
  VectorEnvironment environments(task, {.envs = plan.envs, .threads = 3});
  Stepped now(environments);
  ASSERT_THAT(environments.Reset(7, now.observations), IsOk());

  TrainingRunner worker(task);
  task::Curriculum curriculum(task->curriculum_spec, {}, plan.envs, {});
  std::vector versions = {RandomVersion(*task)};
  proto::Unit unit;
  for (int round = 0; round < 16; ++round) {
    unit.set_round(round);
    const Actor actor = Actor::Create(*task, versions[plan.VersionOf(round)]).value();
    const proto::UnitResult result = worker.Run(actor, unit).value();
    unit.set_states(result.states());
    const proto::Trajectory& seen = result.trajectory();
    for (int step = 0; step < plan.steps; ++step) {
      ASSERT_EQ(now.observations, StepOf<float>(seen.observations(), plan, step)) << round;
      ASSERT_THAT(environments.Step(StepOf<float>(seen.actions(), plan, step), now.View()), IsOk());
      ASSERT_EQ(now.rewards, StepOf<float>(seen.rewards(), plan, step));
      ASSERT_EQ(now.outcomes, StepOf<StepOutcome>(seen.outcomes(), plan, step));
    }
    for (const proto::EpisodeRecord& episode : result.episodes()) curriculum.Add(episode);
    curriculum.Advance();
    versions.push_back(RandomVersion(*task, curriculum.main().stage()));
  }
  EXPECT_EQ(environments.stage(), 2);
}

INSTANTIATE_TEST_SUITE_P(, VectorEnvironmentIn, testing::Values("lanes", "mujoco"));

TEST(VectorEnvironment, StaysAtAHeldStageAndGoesOnFromItOnceReleased) {
  VectorEnvironment environments(ShortEpisodes("lanes"), {.envs = 16});
  Stepped now(environments);
  const std::vector<float> zeros(size_t{16} * 12);
  EXPECT_THAT(environments.Step(zeros, now.View()), FailsWith("reset"));
  EXPECT_THAT(environments.HoldStage(3), FailsWith("stages 0 to 2, not 3"));
  ASSERT_THAT(environments.HoldStage(1), IsOk());
  ASSERT_THAT(environments.Reset(1, now.observations), IsOk());
  const auto stages_in_60_steps = [&] {
    std::set<int> stages;
    for (int step = 0; step < 60; ++step) {
      EXPECT_THAT(environments.Step(zeros, now.View()), IsOk());
      for (const auto& episode : environments.ended()) stages.insert(episode.record.stage());
    }
    return stages;
  };
  EXPECT_THAT(stages_in_60_steps(), testing::ElementsAre(1));
  ASSERT_THAT(environments.HoldStage(std::nullopt), IsOk());
  EXPECT_THAT(stages_in_60_steps(), testing::ElementsAre(1, 2));
}

}  // namespace
}  // namespace landfall::rollout
