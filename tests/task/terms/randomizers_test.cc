#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/playout.h"
#include "tests/support/rig.h"

namespace landfall {
namespace {

constexpr double kG = 9.81;

double ShareBelow(task::Distribution distribution, double value) {
  task::Draw draw(Random(1), {1, 9}, {distribution, /*each=*/true});
  int below = 0;
  for (int i = 0; i < 20'000; ++i) below += draw.Next() < value ? 1 : 0;
  return below / 20'000.0;
}

TEST(Draws, FollowTheirDistributions) {
  using enum task::Distribution;
  EXPECT_NEAR(ShareBelow(kUniform, 3), 0.25, 0.01);
  EXPECT_NEAR(ShareBelow(kLogUniform, 3), 0.5, 0.01);
  EXPECT_NEAR(ShareBelow(kNormal, 3), (0.15866 - 0.02275) / 0.9545, 0.01);
  for (const task::Distribution distribution : {kUniform, kLogUniform, kNormal}) {
    EXPECT_EQ(ShareBelow(distribution, 1), 0);
    EXPECT_EQ(ShareBelow(distribution, 9), 1);
  }
}

TEST(Draws, ChangeInMidEpisodeOnlyWhereAskedAndTheMotionGoesOn) {
  for (const sim::EngineKind engine : {sim::EngineKind::kMujoco, sim::EngineKind::kBullet}) {
    Rig rig(Rig::Wheel(),
            {"randomizers.strength_scale={range: [0.5, 1.5], redraw_s: 0.1}",
             "randomizers.inertia_scale={range: [1, 2], redraw_s: 0.2}",
             "randomizers.armature_kg_m2={range: [0.1, 0.5]}", "observations.critic.draws={}"},
            engine);
    rig.Reset(1);
    std::array<std::set<float>, 3> seen;
    double speed = 0;
    for (int step = 0; step < 20; ++step) {
      const double before = std::exchange(speed, rig.Step(1).joint_velocity[0]);
      const std::span<const float> draws = rig.observation().last(3);
      EXPECT_NEAR((speed - before) / 0.02, draws[0] / (0.5 * draws[1] + draws[2]), 1e-3) << step;
      for (size_t i = 0; i < seen.size(); ++i) seen[i].insert(draws[i]);
    }
    EXPECT_THAT(seen,
                testing::ElementsAre(testing::SizeIs(4), testing::SizeIs(2), testing::SizeIs(1)));
  }
}

TEST(Draws, AreSharedUnlessEachHasItsOwn) {
  for (const bool each : {false, true}) {
    task::Environment environment(TaskOf(
        kGo2Walk,
        {absl::StrCat("randomizers.joint_damping={range: [1, 2], joints: '*_calf_joint', each: ",
                      each ? "true}" : "false}")}));
    std::vector<std::byte> state(environment.state_bytes());
    environment.Reset(state, {.random = Random(1), .step_limit = 9}, environment.task().Stage(0));
    std::set<double> values;
    environment.simulator().set_probe([&](const mjModel& model, const mjData& /*data*/) {
      values.insert(model.dof_damping + 6, model.dof_damping + 18);
    });
    environment.Step(state, std::vector<float>(12));
    EXPECT_EQ(values.size(), each ? 5 : 2);
  }
}

TEST(Randomizers, RefuseWhatCannotWork) {
  const auto with = [](const std::string& randomizer) {
    return Rig::Load(Rig::Block(), {"randomizers={" + randomizer + "}"});
  };
  EXPECT_THAT(with("gravity_scale: {range: 1}"), FailsWith("half a percent"));
  EXPECT_THAT(with("dt: {type: timestep, range: 1}"), FailsWith("jitter_ms"));
  EXPECT_THAT(with("kp: {range: [0, 1], distribution: log_uniform}"), FailsWith("above 0"));
  EXPECT_THAT(with("kp: {range: 1, distribution: gauss}"),
              FailsWith("uniform or log_uniform or normal"));
  EXPECT_THAT(with("kp: {range: 1, each: 2}"), FailsWith("true or false"));
  EXPECT_THAT(with("contact_time_ms: {range: [1, 20]}"), FailsWith("two physics steps, 2 ms"));
  EXPECT_THAT(with("cross_friction_scale: {range: 2}"), FailsWith("<pair>"));
  EXPECT_THAT(with("sensor_rate_hz: {range: 10, signals: '*'}"), FailsWith("control.rate_hz"));
  EXPECT_THAT(with("latency_histogram_scale: {range: 1, bins: [[1, 2], [3]]}"),
              FailsWith("two numbers"));
  EXPECT_THAT(with("latency_histogram_scale: {range: 1, bins: []}"), FailsWith("above 0"));
  EXPECT_THAT(with("latency_histogram_scale: {range: 1, bins: [[1e9, 1]]}"), FailsWith("2 s late"));
  EXPECT_THAT(with("mass_offset_kg: {range: [-3, 0]}"), FailsWith("all of the 2 kg of 'block'"));
}

TEST(Bodies, MassesAndCentresChangeTheInertiaAboutTheAxle) {
  const auto inertia = [](const std::string& randomizer) {
    return 1 /
           Rig(Rig::Wheel(), {"randomizers={" + randomizer + "}"}).Step(1, 50).joint_velocity[0];
  };
  EXPECT_NEAR(inertia("mass_offset_kg: {range: 2}"), 1.5, 1e-9);
  EXPECT_NEAR(inertia("mass_kg: {range: 4}"), 2, 1e-9);
  EXPECT_NEAR(inertia("com_offset_m: {range: 0.2, axes: x}"), 0.5 + 0.04, 1e-9);
  EXPECT_NEAR(inertia("payload_kg: {range: 3, x_m: 0.3, y_m: -0.4, z_m: 0.2}"), 0.5 + 3 * 0.25,
              1e-6);
}

// Tilts gravity towards x or y, as a slope would.
bool Slides(const std::string& randomizers, double tangent, int axis,
            const std::string& more = "") {
  const double along = kG * tangent / std::hypot(1, tangent);
  const std::string gravity = absl::StrCat("<option gravity='", axis == 0 ? along : 0, " ",
                                           axis == 1 ? along : 0, " ", -along / tangent, "'/>");
  return Rig(Rig::Block(gravity + more), {"randomizers={" + randomizers + "}"})
             .Step(0, 50)
             .base_position[axis] > 0.02;
}

TEST(Contacts, ABlockSlidesAtTheAngleOfItsFriction) {
  // The floor's own friction is 1, which would win.
  for (const char* randomizer :
       {"friction: {range: 0.3}", "friction: {range: 0.3, geoms: block}"}) {
    for (const int axis : {0, 1}) {
      EXPECT_FALSE(Slides(randomizer, 0.29, axis)) << randomizer;
      EXPECT_TRUE(Slides(randomizer, 0.31, axis)) << randomizer;
    }
  }
  // A level contact's first tangent is y.
  const std::string pair = "<contact><pair geom1='floor' geom2='block'/></contact>";
  const std::string uneven = "friction: {range: 0.3}, cross_friction_scale: {range: 2}";
  EXPECT_FALSE(Slides(uneven, 0.29, 1, pair));
  EXPECT_TRUE(Slides(uneven, 0.31, 1, pair));
  EXPECT_FALSE(Slides(uneven, 0.58, 0, pair));
  EXPECT_TRUE(Slides(uneven, 0.62, 0, pair));
}

std::string Ball(double height = 0.1, const std::string& more = "") {
  return Rig::Block(more, absl::StrCat("size='.1' pos='0 0 ", height, "'"));
}

TEST(Contacts, ABallSpinsOnceItsFrictionIsOvercome) {
  // The inner wheel's torque reacts on the ball, whose inertia is 0.008 kg m2.
  const auto speed = [](double torque) {
    Rig rig(Ball(),
            {"physics.divergence_speed=1e9", "randomizers.torsional_friction_m.range=0.01"});
    rig.Step(0, 10);
    return std::abs(rig.Step(static_cast<float>(torque), 2).base_angular_velocity[2]);
  };
  constexpr double kHolds = 2 * kG * 0.01;
  EXPECT_LT(speed(0.9 * kHolds), 0.02);
  EXPECT_NEAR(speed(2 * kHolds), kHolds * 0.04 / 0.008, 0.3);
}

TEST(Contacts, ABallRollsOnceItsFrictionIsOvercome) {
  const auto roll = [](double force) {
    const std::string pull = absl::StrCat("force_n: {range: ", force, "}");
    Rig rig(Ball(), {"randomizers={rolling_friction_m: {range: 0.01}, " + pull + "}"});
    rig.Step(0, 50);
    return std::hypot(rig.data().geom_xpos[3], rig.data().geom_xpos[4]);
  };
  // With its inertia, the ball of 2 kg accelerates as 2.8 kg would.
  constexpr double kHolds = 2 * kG * 0.01 / 0.1;
  EXPECT_LT(roll(0.9 * kHolds), 1e-4);
  EXPECT_NEAR(roll(2 * kHolds), kHolds / 2.8 / 2, 0.005);
}

TEST(Contacts, SoftnessGivesMujocosRestingDepth) {
  // g (1 - d) time^2 ratio^2, for a constant impedance d.
  Rig rig(Ball(), {"randomizers={contact_time_ms: {range: 50}, contact_damping_ratio: {range: "
                   "0.8}, contact_impedance: {range: 0.7}}",
                   "measures.penetration_mm={}"});
  EXPECT_NEAR(rig.Step(0, 100).contact_peaks.penetration_m, kG * 0.3 * 0.05 * 0.05 * 0.64, 1e-5);
}

TEST(Disturbances, AForceAcceleratesInALastingDirection) {
  Rig rig(Rig::Block("<option gravity='0 0 0'><flag contact='disable'/></option>", "size='.1'"),
          {"randomizers.force_n.range=3"});
  const sim::Vector3 velocity = rig.Step(0, 50).base_linear_velocity;
  EXPECT_NEAR(std::hypot(velocity[0], velocity[1]), 1.5, 1e-5);
  EXPECT_NEAR(velocity[2], 0, 1e-9);
}

TEST(Disturbances, PushesHaveTheirSizeAndRate) {
  Rig rig(Rig::Block("<option gravity='0 0 0'><flag contact='disable'/></option>", "size='.1'"),
          {"physics.timestep_ms=20", "randomizers.push_m_s={range: 0.5, interval_s: 0.2}"});
  sim::Vector3 last{};
  int pushes = 0;
  for (int step = 0; step < 5000; ++step) {
    const sim::Vector3 velocity = rig.Step(0).base_linear_velocity;
    const double change = mju_dist3(velocity.data(), std::exchange(last, velocity).data());
    ASSERT_THAT(change,
                testing::AnyOf(testing::DoubleNear(0, 1e-9), testing::DoubleNear(0.5, 1e-9)));
    pushes += change > 0.25 ? 1 : 0;
  }
  EXPECT_NEAR(pushes, 500, 65);
}

TEST(Disturbances, WindGustsAroundItsMeanAndPushes) {
  // A cube of 1 m, too heavy to move.
  Rig rig(
      "<mujoco><worldbody><body><joint name='spin' type='slide' axis='1 0 0'/><geom type='box' "
      "size='.5 .5 .5' mass='1e9'/></body></worldbody></mujoco>",
      {"physics.timestep_ms=10",
       "randomizers.wind_m_s={range: 5, gust_share: 0.2, gust_time_s: 0.04}"});
  sim::Vector3 mean{};
  double upward_variance = 0;
  for (int step = 0; step < 4000; ++step) {
    rig.Step(0);
    const mjtNum* wind = rig.model().opt.wind;
    mju_addToScl3(mean.data(), wind, 1 / 4000.0);
    upward_variance += wind[2] * wind[2] / 4000;
  }
  EXPECT_NEAR(mju_norm3(mean.data()), 5, 0.1);
  EXPECT_NEAR(upward_variance, 1, 0.1);
  const double along = rig.model().opt.wind[0];
  EXPECT_NEAR(rig.data().qfrc_fluid[0], 1.2 / 2 * along * std::abs(along), 1e-4);
}

TEST(Audit, MeasuresTheSlipOfASlidingBlock) {
  Rig rig(Rig::Block("<option gravity='3 0 -9.81'/>"),
          {"robot.feet=block", "randomizers.friction.range=0.001", "measures.foot_slip_m_s={}"});
  EXPECT_NEAR(rig.Step(0, 50).contact_peaks.foot_slip_m_s, 3, 0.02);
  EXPECT_NEAR(rig.Measure(0), 1.5, 0.05);
}

TEST(Audit, ThePeakForceIsThatOfTheLanding) {
  Rig rig(Ball(/*height=*/0.3), {"measures.peak_force_weights={}"});
  double peak_n = 0;
  for (int step = 0; step < 50; ++step)
    peak_n = std::max(peak_n, rig.Step(0).contact_peaks.force_n);
  EXPECT_NEAR(rig.Step(0).contact_peaks.force_n, 2 * kG, 1e-3);
  EXPECT_GT(peak_n, 5 * 2 * kG);
  EXPECT_NEAR(rig.Measure(0), peak_n / (2 * kG), 1e-4);
}

TEST(Audit, TheRewardFloorDoesNotCapTheCostOfAForce) {
  // The ball rests with its whole weight for 1 s.
  const Words settings = {"episode.length_s=1", "reward_floor=0",
                          "rewards={alive: {weight: -7}, peak_force_weights: {weight: -2}}"};
  EXPECT_NEAR(Playout(Rig::Load(Ball(), settings).value()).Finish().total_reward(), -2, 0.1);
}

TEST(Audit, ARollingFootDoesNotSlip) {
  Rig rig(Ball(0.1, "<option gravity='1 0 -9.81'/>"),
          {"robot.feet=block", "measures.foot_slip_m_s={}"});
  EXPECT_GT(rig.Step(0, 50).base_position[0], 0.1);
  EXPECT_LT(rig.Measure(0), 0.01);
}

TEST(Audit, MeasuresChatterAndSaturation) {
  Rig rig(Rig::Wheel(), {"measures={action_chatter: {}, torque_saturation: {}}"});
  for (const float action : {4.0F, 8.0F, 12.0F, 0.0F}) rig.Step(action);
  EXPECT_NEAR(rig.Measure(0), (4 + 0 + 0 + 16) / 4.0, 1e-9);
  EXPECT_NEAR(rig.Measure(1), 0.25, 1e-9);
}

TEST(Randomizers, TwoCannotReplaceEachOther) {
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"randomizers={kp_scale: {range: 1, replaces: kd_scale}, "
                                       "kd_scale: {range: 1, replaces: kp_scale}}"}),
              FailsWith("randomizers.kp_scale.replaces", "kd_scale"));
}

}  // namespace
}  // namespace landfall
