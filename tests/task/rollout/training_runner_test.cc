#include "task/rollout/training_runner.h"

#include <cstdlib>
#include <new>
#include <numbers>
#include <set>

#include "common/base/packed.h"
#include "task/rollout/evaluation_runner.h"
#include "tests/support/fixtures.h"

namespace landfall::rollout {
namespace {

proto::Unit Unit(int shard, int64_t round = 0, const std::string& states = "") {
  proto::Unit unit;
  unit.set_shard(shard);
  unit.set_round(round);
  unit.set_states(states);
  return unit;
}

proto::UnitResult FirstRound(const std::shared_ptr<const task::Task>& task, int shard = 0,
                             int stage = 0) {
  return TrainingRunner(task).Run(RandomActor(*task, stage), Unit(shard)).value();
}

TEST(TrainingRunner, AResultDoesNotDependOnWhatRanBefore) {
  const auto task = TaskOf(kGo2Walk, {"rollout.shard_envs=4", "episode.length_s=0.5"});
  const Actor actor = RandomActor(*task, 2);
  const proto::Unit unit = Unit(1, 1, FirstRound(task, 1, 2).states());
  const std::string expected = TrainingRunner(task).Run(actor, unit)->SerializeAsString();
  TrainingRunner used(task);
  ASSERT_THAT(used.Run(actor, Unit(5)), IsOk());
  EXPECT_EQ(used.Run(actor, unit)->SerializeAsString(), expected);
  EXPECT_LT(unit.states().size() / 4, 1500U);
}

// mj_setConst derives a muscle's strength from the masses that were drawn.
TEST(TrainingRunner, AMuscleIsAsStrongAsItsOwnEnvironmentMakesIt) {
  const auto task = TaskOf("tests/data/models/muscle/muscle.yaml");
  const Actor actor = RandomActor(*task);
  const proto::Unit unit = Unit(1, 1, FirstRound(task, 1).states());
  TrainingRunner used(task);
  ASSERT_THAT(used.Run(actor, Unit(5)), IsOk());
  EXPECT_TRUE(used.Run(actor, unit)->states() == TrainingRunner(task).Run(actor, unit)->states());
}

TEST(TrainingRunner, AnEnvironmentDoesNotDependOnItsShard) {
  const auto task_with = [](const std::string& rollout) {
    return TaskOf(kGo2Walk, {rollout, "episode.length_s=0.2"});
  };
  EXPECT_TRUE(
      FirstRound(task_with("rollout={envs: 5, shard_envs: 5}"))
          .states()
          .ends_with(FirstRound(task_with("rollout={envs: 5, shard_envs: 3}"), 1).states()));
}

// Whether a worker has kept a shard's states must never show in the weights.
TEST(TrainingRunner, DrawingTheParametersAgainEqualsKeepingThem) {
  for (const Words& settings :
       {Words{"configs/go2_robust.yaml"}, Words{"configs/go2_rough.yaml"},
        Words{"configs/crazyflie_hover.yaml"}, Words{"configs/panda_lift_depth.yaml"},
        Words{"configs/panda_reach_rgb.yaml"}, Words{"configs/panda_insert.yaml"},
        Words{"configs/go2_robust.yaml", "physics.engine=mujoco"},
        Words{"configs/go2_adapt.yaml", "randomizers.payload_kg.redraw_s=0.04"}}) {
    Words overrides(settings.begin() + 1, settings.end());
    overrides.emplace_back("rollout={envs: 3, shard_envs: 3, steps: 3}");
    overrides.emplace_back("ppo.minibatches=1");
    const auto task = TaskOf(settings[0], overrides);
    const Actor actor = RandomActor(*task, task->curriculum_spec.tracks(0).stages_size() - 1);
    TrainingRunner keeping(task);
    proto::UnitResult result = keeping.Run(actor, {}).value();
    for (int round = 1; round < 4; ++round) {
      const std::vector<std::byte> kept(keeping.whole_states().begin(),
                                        keeping.whole_states().end());
      TrainingRunner drawing(task);
      const std::string drawn =
          drawing.Run(actor, Unit(0, round, result.states()))->SerializeAsString();
      result = keeping.Run(actor, Unit(0, round), false, kept).value();
      EXPECT_TRUE(result.SerializeAsString() == drawn) << settings[0];
      EXPECT_TRUE(std::ranges::equal(keeping.whole_states(), drawing.whole_states()))
          << settings[0];
    }
  }
}

TEST(TrainingRunner, LogProbabilitiesAreThoseOfTheActions) {
  const auto task = TaskOf(kGo2Walk, {"rollout.shard_envs=2"});
  const proto::Trajectory trajectory = FirstRound(task).trajectory();
  const auto actions = Unpacked<float>(trajectory.actions());
  const auto log_probabilities = Unpacked<float>(trajectory.log_probabilities());
  const policy::Network network(RandomPolicy(*task).actor);
  std::vector<float> scratch(network.ScratchSize(48));
  std::vector<float> means(actions.size());
  network.Forward(Unpacked<float>(trajectory.observations()), 48, task->observation_size(), scratch,
                  means);
  const double deviation = std::exp(-0.5);
  ASSERT_EQ(log_probabilities.size(), 48U);
  for (size_t sample = 0; sample < 48; ++sample) {
    double density = 1;
    for (size_t i = 12 * sample; i < 12 * (sample + 1); ++i) {
      density *= std::exp(-std::pow((actions[i] - means[i]) / deviation, 2) / 2) /
                 (deviation * std::sqrt(2 * std::numbers::pi));
    }
    EXPECT_NEAR(log_probabilities[sample], std::log(density), 1e-4);
  }
}

// The clock tells how far into its episode an observation was taken.
TEST(TrainingRunner, ATimeOutCarriesTheObservationFromBeforeTheReset) {
  const auto task = TaskOf(kCartpole, {"observations.actor.clock.frequency_hz=1",
                                       "episode.length_s=0.24", "terminations=null"});
  const proto::UnitResult result = FirstRound(task);
  const size_t width = task->observation_size();
  const size_t sine = task->actor.size - 2;
  const auto observations = Unpacked<float>(result.trajectory().observations());
  const auto final = Unpacked<float>(result.trajectory().final_observations());
  ASSERT_EQ(final.size(), result.episodes_size() * width);
  std::set<int> first_lengths;
  for (int i = 0; i < result.episodes_size(); ++i) {
    const proto::EpisodeRecord& episode = result.episodes(i);
    EXPECT_NEAR(final[i * width + sine], std::sin(2 * std::numbers::pi * 0.04 * episode.steps()),
                1e-5);
    const size_t sample = int64_t{episode.env()} * 16 + episode.start_step() + episode.steps() - 1;
    EXPECT_EQ(static_cast<StepOutcome>(result.trajectory().outcomes()[sample]),
              StepOutcome::kTimedOut);
    EXPECT_TRUE(sample % 16 == 15 || observations[(sample + 1) * width + sine] == 0);
    EXPECT_TRUE(episode.index() == 0 || episode.steps() == 6);
    if (episode.index() == 0) first_lengths.insert(episode.steps());
  }
  EXPECT_GT(first_lengths.size(), 2U) << "first episodes are staggered";
}

TEST(TrainingRunner, ADivergedEpisodeIsCountedAndAllItsStepsAreDiscarded) {
  const proto::UnitResult result =
      FirstRound(TaskOf(kCartpole, {"physics.divergence_speed=1", "episode.length_s=100"}));
  const auto outcomes = Unpacked<StepOutcome>(result.trajectory().outcomes());
  int64_t discarded = 0;
  int longest = 0;
  for (const proto::EpisodeRecord& episode : result.episodes()) {
    if (episode.ending() != proto::EpisodeRecord::DIVERGED) continue;
    EXPECT_FALSE(episode.success());
    EXPECT_THAT(std::span(outcomes).subspan(int64_t{episode.env()} * 16 + episode.start_step(),
                                            episode.steps()),
                testing::Each(StepOutcome::kDiverged));
    discarded += episode.steps();
    longest = std::max(longest, episode.steps());
  }
  EXPECT_GT(longest, 1);
  EXPECT_EQ(std::ranges::count(outcomes, StepOutcome::kDiverged), discarded);
}

TEST(TrainingRunner, AFirstObservationThatIsNotFiniteEndsItsEpisodeAndIsNeverSent) {
  const proto::UnitResult result = FirstRound(
      TaskOf(kCartpole, {"observations.critic.odd={type: expression, value: 1 / time}"}));
  ASSERT_EQ(result.episodes_size(), 8 * 16);
  for (const proto::EpisodeRecord& episode : result.episodes())
    EXPECT_EQ(episode.ending(), proto::EpisodeRecord::DIVERGED);
  EXPECT_THAT(Unpacked<float>(result.trajectory().observations()), testing::Each(0));
  EXPECT_THAT(Unpacked<float>(result.trajectory().last_observations()), testing::Each(0));
}

TEST(TrainingRunner, TheStepLoopAllocatesNothing) {
  const auto task =
      TaskOf(kGo2Walk, {"rollout={shard_envs: 4, steps: 60}", "episode.length_s=0.3"});
  const Actor actor = RandomActor(*task, 2);
  TrainingRunner runner(task);
  ASSERT_GT(runner.Run(actor, Unit(0))->episodes_size(), 12);
  int64_t at_first_step = -1;
  int64_t at_last_step = 0;
  runner.environment().simulator().set_probe([&](const mjModel& /*model*/, const mjData& /*data*/) {
    if (at_first_step < 0) at_first_step = Allocations();
    at_last_step = Allocations();
  });
  mju_user_malloc = [](size_t size) {
    ::operator delete(::operator new(1));  // To be counted.
    return std::aligned_alloc(64, (size + 63) / 64 * 64);
  };
  ASSERT_THAT(runner.Run(actor, Unit(0)), IsOk());
  mju_user_malloc = nullptr;
  EXPECT_EQ(at_last_step, at_first_step);
  EXPECT_GT(Allocations(), at_last_step) << "the result is allocated, so the counter works";
}

TEST(TrainingRunner, RefusesAUnitOrAPolicyOfAnotherTask) {
  const auto task = TaskOf(kCartpole);
  TrainingRunner runner(task);
  EXPECT_THAT(runner.Run(RandomActor(*task), Unit(8)), FailsWith("no shard 8"));
  EXPECT_THAT(runner.Run(RandomActor(*task), Unit(0, 1, "short")), FailsWith("5 bytes of state"));
  EXPECT_THAT(Actor::Create(*task, RandomVersion(*TaskOf(kCartpole, {"robot.kp=21"}))).status(),
              FailsWith("another controller"));
}

TEST(TrainingRunner, EachEpisodeOfAnEnvironmentHasItsOwnDrawsAndStart) {
  // An episode is one step, and the observation is the joint's position and then the draws.
  const auto task = TaskOf(
      kCartpole, {"rollout={envs: 1, shard_envs: 1, steps: 8}", "episode.length_s=0.04",
                  "observations.actor={gravity: null, base_ang_vel: null, joint_vel: null}"});
  const auto observations = Unpacked<float>(FirstRound(task).trajectory().observations());
  const size_t width = task->observation_size();
  ASSERT_EQ(observations.size(), 8 * width);
  for (size_t column = 0; column < width; ++column) {
    std::set<float> seen;
    for (size_t step = 0; step < 8; ++step) seen.insert(observations[step * width + column]);
    EXPECT_EQ(seen.size(), 8U) << column;
  }
}

TEST(TrainingRunner, AResultDoesNotDependOnTheNumberOfLanes) {
  for (const char* file :
       {"tests/data/everything.yaml", "configs/go2_adapt.yaml", "configs/panda_reach_rgb.yaml"}) {
    const auto task = TaskOf(
        file, {"rollout={shard_envs: 5, steps: 12}", "episode.length_s=0.2", "success=null"});
    const Actor actor = RandomActor(*task);
    for (const auto engine : {sim::EngineKind::kMujoco, task->engine}) {
      EXPECT_TRUE(TrainingRunner(task, engine, 3).Run(actor, Unit(0))->SerializeAsString() ==
                  TrainingRunner(task, engine, 1).Run(actor, Unit(0))->SerializeAsString())
          << file;
    }
  }
}

TEST(TrainingRunner, ADelayedSignalOfTheFeetIsItsOwnEnvironments) {
  const auto last_state = [](const char* shard_envs, int shard) {
    const auto task = TaskOf(
        kGo2Walk, {"network.symmetric=false", shard_envs, "rollout.steps=20",
                   "signals.feet={value: 'join(foot_height, foot_air_time)', measurable: true}",
                   "observations.actor.feet={}",
                   "randomizers.feet_latency={type: latency_ms, range: 10, signals: feet}"});
    const std::string states = FirstRound(task, shard).states();
    return states.substr(states.size() - task::Environment(task).packed_state_bytes());
  };
  EXPECT_TRUE(last_state("rollout.shard_envs=2", 0) == last_state("rollout.shard_envs=1", 1));
}

TEST(EvaluationRunner, EpisodesThatRunTogetherEndAsTheyDoAlone) {
  const auto task = TaskOf("configs/go2_adapt.yaml",
                           {"episode.length_s=0.6", "randomizers.payload_kg.redraw_s=0.2"});
  const Actor actor = RandomActor(*task);
  proto::EvaluationUnit unit;
  unit.set_episodes(5);
  for (const auto engine :
       {sim::EngineKind::kMujoco, sim::EngineKind::kLanes, sim::EngineKind::kBullet}) {
    const std::vector<proto::EpisodeRecord> together =
        EvaluationRunner(task, engine).Run(actor, unit).value();
    for (int i = 0; i < unit.episodes(); ++i) {
      EXPECT_EQ(
          together[i].DebugString(),
          EvaluationRunner(task, engine).Run(actor, PartOf(unit, i, 1))->front().DebugString());
    }
  }
}

}  // namespace
}  // namespace landfall::rollout
