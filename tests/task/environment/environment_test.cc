#include "task/environment/environment.h"

#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/config/to_yaml.h"
#include "sim/engine/mujoco/stepper.h"
#include "tests/support/fixtures.h"
#include "tests/support/programs.h"

namespace landfall::task {
namespace {

// Columns of the Go2's observation.
constexpr int kGyro = 0;
constexpr int kCommand = 6;
constexpr int kJointVelocity = 21;
constexpr int kDraws = 55;

Words Nominal() {
  return {"curriculum=null", "randomizers.mass_scale.range=1", "randomizers.friction.range=0.8",
          "randomizers.latency_ms.range=0"};
}

// One environment's state, stepped with seeded actions.
struct Episode {
  Episode(Environment& runner, uint64_t seed, int stage = 0, int step_limit = 500)
      : environment(runner), state(runner.state_bytes()), random(seed) {
    environment.Reset(state, {.random = Random(seed), .step_limit = step_limit},
                      environment.task().Stage(stage));
  }

  StepResult Step(double amplitude = 1) {
    action.resize(environment.task().action_size());
    for (float& value : action) value = static_cast<float>(random.Uniform(-amplitude, amplitude));
    return environment.Step(state, action);
  }

  std::span<const float> Observation() { return environment.Observation(state); }
  const sim::Readings& Readings() { return environment.simulator().readings(); }

  proto::EpisodeRecord Record() {
    proto::EpisodeRecord record;
    environment.Record(state, record);
    return record;
  }

  Environment& environment;
  std::vector<std::byte> state;
  Random random;
  std::vector<float> action;
};

// A simulation with a model, data and solver of its own, given the same draws and torques.
class PrivateTwin {
 public:
  PrivateTwin(const mjModel& nominal, std::span<const double> draws)
      : model_(mj_copyModel(nullptr, &nominal)), data_(mj_makeData(model_.get())) {
    mju_scl(model_->body_mass, nominal.body_mass, draws[0], static_cast<int>(nominal.nbody));
    mju_scl(model_->body_inertia, nominal.body_inertia, draws[0],
            3 * static_cast<int>(nominal.nbody));
    for (ptrdiff_t geom = 0; geom < nominal.ngeom; ++geom)
      model_->geom_friction[3 * geom] = draws[1];
    mju_scl(model_->dof_damping + 6, nominal.dof_damping + 6, draws[3], 12);
    mj_setConst(model_.get(), data_.get());
    mj_resetData(model_.get(), data_.get());
  }

  // Tells whether `shared`, about to take a step, is where this one is.
  bool Follow(const mjData& shared) {
    if (shared.time == 0) std::copy_n(shared.qpos, model_->nq, data_->qpos);
    const bool same = std::equal(shared.qpos, shared.qpos + model_->nq, data_->qpos) &&
                      std::equal(shared.qvel, shared.qvel + model_->nv, data_->qvel);
    std::copy_n(shared.qfrc_applied, model_->nv, data_->qfrc_applied);
    sim::Stepper(*model_, sim::SolverKind::kSparse).Step(*data_);
    return same;
  }

 private:
  sim::ModelPtr model_;
  sim::DataPtr data_;
};

TEST(Environment, ASharedMjDataEqualsAPrivateOneBitForBit) {
  Environment environment(TaskOf(kGo2Walk));
  const Task& task = environment.task();
  std::vector<Episode> episodes;
  std::vector<PrivateTwin> partners;
  for (int seed = 0; seed < 5; ++seed) {
    episodes.emplace_back(environment, seed, /*stage=*/2);
    std::vector<double> draws;
    for (int i = 0; i < 5; ++i) {
      const proto::Range range = task.Stage(2).ranges(i);
      draws.push_back(
          Random(seed).Fork(task.randomizers[i].label).Fork(0).Uniform(range.low(), range.high()));
    }
    partners.emplace_back(*task.world.model, draws);
  }
  size_t current = 0;
  int agreed = 0;
  environment.simulator().set_probe([&](const mjModel& /*model*/, const mjData& data) {
    agreed += partners[current].Follow(data) ? 1 : 0;
  });
  for (int step = 0; step < 150; ++step) {
    for (current = 0; current < episodes.size(); ++current) episodes[current].Step(2);
  }
  EXPECT_EQ(agreed, 5 * 150 * 4);
}

// The pose, and what the actor makes of it.
std::vector<double> AfterASecond(const Words& overrides) {
  Environment environment(TaskOf(
      kGo2Walk, Nominal() +
                    Words{"observations.critic=null", "randomizers.joint_friction_nm.range=0.1"} +
                    overrides));
  Episode episode(environment, 1);
  for (int step = 0; step < 50; ++step) episode.Step();
  std::vector<double> values = episode.Readings().joint_position;
  values.insert(values.end(), episode.Observation().begin(), episode.Observation().end());
  return values;
}

TEST(Environment, EachRandomizerChangesARollout) {
  const std::vector<double> nominal = AfterASecond({});
  EXPECT_EQ(AfterASecond({}), nominal);
  const auto everything = TaskOf(kEverything);
  std::set<std::string> types;
  for (const proto::Entry& term : everything->experiment().randomizers()) {
    const std::string change =
        absl::StrCat("randomizers.", term.name(), "=", config::ToYaml(term.value()));
    EXPECT_THAT(AfterASecond({change}),
                testing::Not(testing::Pointwise(testing::DoubleNear(1e-4), nominal)))
        << change;
    types.insert(term.name());
  }
  // These need what a Go2 on a plane lacks, and have tests of their own.
  const std::set<std::string> others = {"cross_friction_scale",
                                        "terrain_scale",
                                        "position_offset_m",
                                        "lighting",
                                        "texture",
                                        "camera_shift_m",
                                        "camera_turn_rad",
                                        "exposure_stops",
                                        "lens_distortion",
                                        "scatter_gap_m",
                                        "mesh_choice",
                                        "soft_stiffness_scale",
                                        "soft_damping_scale",
                                        "gel_thickness_scale",
                                        "gel_blur_scale",
                                        "gel_marker_error_mm"};
  for (const Definition<Randomizer>& randomizer : RandomizerTerms())
    EXPECT_NE(types.contains(randomizer.type), others.contains(randomizer.type)) << randomizer.type;
}

TEST(Environment, WithEverythingOnEnvironmentsStillLeaveNoTraceOnEachOther) {
  const auto task = TaskOf(kEverything);
  Environment shared(task);
  Environment own(task);
  Episode alone(own, 1);
  Episode other(shared, 2);
  other.Step();
  Episode among(shared, 1);
  for (int step = 0; step < 50; ++step) {
    ASSERT_NE(alone.Step().outcome, StepOutcome::kDiverged);
    among.Step();
    if (step % 10 == 0) Episode(shared, step + 3).Step();
    other.Step();
    ASSERT_EQ(among.state, alone.state) << step;
  }
}

TEST(Environment, DrawsNeverAccumulate) {
  Environment environment(TaskOf(kGo2Walk));
  const auto after_a_few_steps = [&environment](uint64_t seed) {
    Episode episode(environment, seed, /*stage=*/2);
    for (int step = 0; step < 5; ++step) episode.Step();
    return episode.state;
  };
  const std::vector<std::byte> first = after_a_few_steps(0);
  for (int seed = 1; seed < 100; ++seed) ASSERT_NE(after_a_few_steps(seed), first);
  EXPECT_EQ(after_a_few_steps(0), first);
}

TEST(Environment, AHeavierRobotStillFallsAtG) {
  Environment environment(TaskOf(
      kGo2Walk, Nominal() + Words{"randomizers.mass_scale.range=4", "events.reset_joints=null",
                                  "events.reset_base.clearance_m=2"}));
  Episode episode(environment, 1);
  for (int step = 0; step < 10; ++step) episode.Step(0);
  EXPECT_NEAR(episode.Readings().base_linear_velocity[2], -9.81 * 0.2, 1e-6);
  EXPECT_NEAR(episode.Readings().feet[0].air_time_s, 0.2, 1e-9);
}

TEST(Environment, DrawsAndNoiseFillTheirRanges) {
  Environment environment(TaskOf(kGo2Walk));
  std::map<int, std::set<float>> seen;
  for (int seed = 0; seed < 500; ++seed) {
    Episode episode(environment, seed, /*stage=*/2);
    for (const int column : {kGyro, kCommand, kCommand + 1, kCommand + 2, kJointVelocity, kDraws,
                             kDraws + 1, kDraws + 2}) {
      seen[column].insert(episode.Observation()[column]);
    }
  }
  const std::map<int, Range> expected = {{kGyro, {-0.2, 0.2}},          {kCommand, {-1, 1}},
                                         {kCommand + 1, {-0.5, 0.5}},   {kCommand + 2, {-1, 1}},
                                         {kJointVelocity, {-1.5, 1.5}}, {kDraws, {0.6, 1.4}},
                                         {kDraws + 1, {0.3, 1.3}},      {kDraws + 2, {0, 20}}};
  for (const auto& [column, range] : expected) {
    const double margin = (range.high - range.low) / 100;
    EXPECT_NEAR(*seen[column].begin(), range.low + margin, margin) << column;
    EXPECT_NEAR(*seen[column].rbegin(), range.high - margin, margin) << column;
  }
}

TEST(Environment, AStandingRobotLastsTenSecondsWithANewCommandAtFive) {
  Environment environment(TaskOf(kGo2Walk, Nominal()));
  Episode episode(environment, 1);
  std::vector<int> changes;
  for (int step = 1; step <= 500; ++step) {
    const float command = episode.Observation()[kCommand];
    ASSERT_EQ(episode.Step(0).outcome,
              step < 500 ? StepOutcome::kContinued : StepOutcome::kTimedOut);
    if (episode.Observation()[kCommand] != command) changes.push_back(step);
  }
  EXPECT_THAT(changes, testing::ElementsAre(250));
  EXPECT_THAT(episode.Readings().feet,
              testing::Each(testing::Field(&sim::FootReading::touching, true)));
  EXPECT_NEAR(episode.Record().term_rewards(2), 0.3 * 10, 1e-9) << "alive";
  EXPECT_FALSE(episode.Record().success()) << "it did not follow the command";
}

TEST(Environment, StandingSucceedsOnAZeroCommand) {
  Environment environment(
      TaskOf(kGo2Walk, {"commands.velocity={vx_m_s: 0, vy_m_s: 0, yaw_rate_rad_s: 0}"}));
  Episode episode(environment, 1, 0, /*step_limit=*/100);
  while (episode.Step(0).outcome == StepOutcome::kContinued) {
  }
  EXPECT_TRUE(episode.Record().success());
}

TEST(Environment, ALimpRobotComesToRestOnItsLegsAndTrunk) {
  Environment environment(TaskOf(kGo2Walk, {"robot.kp=0", "terminations=null"}));
  Episode episode(environment, 1);
  for (int step = 0; step < 150; ++step) episode.Step(0);
  EXPECT_NEAR(episode.Readings().base_position[2], 0.09, 0.04);
  EXPECT_NEAR(episode.Readings().base_linear_velocity[2], 0, 0.01);
}

TEST(Environment, DivergenceEndsOnlyThatEpisode) {
  // Far too stiff for the timestep, but only in the second stage.
  const auto task = TaskOf(kGo2Walk, {"robot.torque_limit=1e9", "terminations=null",
                                      "curriculum.stages.1.ranges.actuator_gain_scale=100"});
  Environment environment(task);
  Environment undisturbed(task);
  Episode bystander(environment, 1);
  Episode control(undisturbed, 1);
  Episode unstable(environment, 2, /*stage=*/1);
  StepOutcome outcome = StepOutcome::kContinued;
  for (int step = 0; step < 20; ++step) {
    if (outcome == StepOutcome::kContinued) outcome = unstable.Step().outcome;
    ASSERT_EQ(bystander.Step().outcome, StepOutcome::kContinued);
    control.Step();
  }
  EXPECT_EQ(unstable.Record().ending(), proto::EpisodeRecord::DIVERGED);
  EXPECT_EQ(bystander.state, control.state);
  EXPECT_EQ(environment.Step(bystander.state, std::vector<float>(12, std::nanf(""))).outcome,
            StepOutcome::kDiverged);
}

// The robot's side of the controller, fed the simulator's true readings.
TEST(Environment, APolicyRunnerActsAsTheWorkerDoes) {
  Environment environment(
      TaskOf(kGo2Walk, Nominal() + Words{"sensors=null", "robot.speed_limit=null"}));
  const policy::Policy policy = RandomPolicy(environment.task());
  const policy::Network network(policy.actor);
  policy::PolicyRunner runner(policy);
  Episode episode(environment, 1);
  std::vector<float> scratch(network.ScratchSize(1));
  std::vector<float> action(12);
  std::vector<float> targets(12);
  for (int step = 0; step < 40; ++step) {
    std::vector<float> inputs;
    const auto add = [&inputs](const auto& values) {
      inputs.insert(inputs.end(), values.begin(), values.end());
    };
    add(episode.Readings().base_angular_velocity);
    add(episode.Readings().base_quaternion);
    add(episode.Observation().subspan(kCommand, 3));
    add(episode.Readings().joint_position);
    add(episode.Readings().joint_velocity);
    runner.Step(inputs, targets);
    network.Forward(episode.Observation(), 1, 47, scratch, action);
    for (int i = 0; i < 12; ++i) {
      const policy::JointSpec& joint = policy.controller.joints[i];
      ASSERT_EQ(targets[i], std::clamp(joint.default_position + 0.25F * action[i],
                                       joint.lower_limit, joint.upper_limit));
    }
    environment.Step(episode.state, action);
  }
}

}  // namespace
}  // namespace landfall::task
