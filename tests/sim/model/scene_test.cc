#include <cmath>
#include <numbers>

#include "sim/model/terrain.h"
#include "task/rollout/load.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

// One environment of a shipped experiment.
class Trial {
 public:
  Trial(const std::string& name, const Words& overrides)
      : environment_(TaskOf("configs/" + name + ".yaml", overrides)),
        state_(environment_.state_bytes()) {
    Reset(1);
  }

  void Reset(int seed) {
    environment_.Reset(state_, {.random = Random(seed), .step_limit = 1000},
                       environment_.task().Stage(0));
  }
  const Readings& Step(const std::vector<float>& action, int steps) {
    for (int step = 0; step < steps; ++step) environment_.Step(state_, action);
    return environment_.simulator().readings();
  }
  MutablePhysics physics() { return environment_.simulator().physics(); }
  std::span<const float> observation() { return environment_.Observation(state_); }

 private:
  task::Environment environment_;
  std::vector<std::byte> state_;
};

TEST(Terrain, HasItsStepsAndSlopes) {
  proto::Terrain terrain;
  terrain.set_bump_m(0);
  const std::vector<float> heights = TiledTerrain(terrain).heights;
  std::map<int64_t, int> rises_in_tenths_of_mm;
  for (size_t i = 0; i < heights.size(); ++i) {
    if (i % TerrainPoints(terrain) > 0)
      ++rises_in_tenths_of_mm[std::lround(1e4 * std::abs(heights[i] - heights[i - 1]))];
  }
  EXPECT_THAT(rises_in_tenths_of_mm,
              testing::ElementsAre(testing::Key(0),
                                   testing::Key(std::lround(500 * std::tan(std::numbers::pi / 12))),
                                   testing::Key(1000)));
}

TEST(Terrain, ItsHeightIsWhereMujocosRaysHitItAndTheScanSeesThat) {
  Trial go2("go2_rough",
            {"scene.terrain.size_m=20", "randomizers.terrain_scale.range=0.6", "sensors=null"});
  for (int seed = 0; seed < 30; ++seed) {
    go2.Reset(seed);
    const MutablePhysics physics = go2.physics();
    const mjtNum* pose = physics.data.qpos;
    // The scan's last point is 0.6 m ahead and 0.3 m to the left.
    Vector3 from = {0.6, 0.3, 0};
    mju_rotVecQuat(from.data(), from.data(), pose + 3);
    from = {pose[0] + from[0], pose[1] + from[1], 10};
    const double depth = mj_rayHfield(&physics.model, &physics.data,
                                      mj_name2id(&physics.model, mjOBJ_GEOM, "ground"), from.data(),
                                      Vector3{0, 0, -1}.data(), nullptr);
    ASSERT_NEAR(physics.ground.HeightUnder({from[0], from[1], from[2]}), 10 - depth, 1e-6);
    ASSERT_NEAR(go2.observation()[86], pose[2] - (10 - depth), 1e-5);
  }
}

TEST(Rotors, LiftAndTurnTheDroneByTheirThrust) {
  const Words still = {"randomizers=null", "curriculum.stages=[{}]", "observations.critic=null",
                       "events.reset_base={tilt_rad: 0, speed_m_s: 0, spin_rad_s: 0}"};
  EXPECT_NEAR(Trial("crazyflie_hover", still).Step({1, 1, 1, 1}, 1).base_linear_velocity[2],
              0.02 * (4 * 0.0982 / 0.0319 - 9.81), 5e-4);
  EXPECT_NEAR(Trial("crazyflie_hover", still).Step({-1, 1, -1, 1}, 1).base_angular_velocity[2],
              0.02 * 4 * 0.02 * 0.007351 / 2.98e-5, 0.005);
  EXPECT_NEAR(Trial("crazyflie_hover", still).Step({-1, -1, 1, 1}, 1).base_angular_velocity[0],
              0.02 * 4 * 0.02 * 0.03253 / 1.68e-5, 0.04);
  // It sinks until the drag makes up for the missing thrust.
  Words high = still;
  high.emplace_back("events.reset_base.clearance_m=90");
  EXPECT_NEAR(Trial("crazyflie_hover", high)
                  .Step({-0.05, -0.05, -0.05, -0.05}, 800)
                  .base_linear_velocity[2],
              -0.00414 / 0.014, 0.04);
}

constexpr const char* kLever = R"(<mujoco><worldbody><body><joint name="spin" axis="0 1 0"/>
<inertial pos=".5 0 0" mass="1" diaginertia=".1 .1 .1"/></body></worldbody></mujoco>)";

TEST(Arms, GravityIsCompensatedForTheNominalMassWithinTheTorqueLimit) {
  const Words settings = {"control.torque_joints=[]",
                          "robot={kp: 200, kd: 20, gravity_compensation: true}"};
  Rig exact(kLever, settings);
  const Readings& held = exact.Step(0, 100);
  EXPECT_NEAR(held.joint_position[0], 0, 1e-9);
  EXPECT_NEAR(held.joint_torque[0], -4.905, 1e-6);
  Words heavier = settings;
  heavier.emplace_back("randomizers.mass_scale.range=1.2");
  EXPECT_NEAR(Rig(kLever, heavier).Step(0, 100).joint_position[0], 0.2 * 4.905 / 200, 1e-6);
  Rig soft(kLever, {settings[0], "robot={kp: 20, kd: 0, gravity_compensation: true}"});
  EXPECT_NEAR(soft.Step(-10).joint_torque[0], -10, 0.01);
}

TEST(Arms, TorquesAndSetpointsChangeNoFasterThanTheirLimits) {
  EXPECT_NEAR(Rig(Rig::Wheel(), {"robot.torque_rate_limit=50"}).Step(10, 3).joint_torque[0],
              50 * 0.06, 1e-9);
  Rig smooth(Rig::Wheel(),
             {"control={torque_joints: [], lookahead_ms: 20}",
              "robot={kp: 5000, kd: 100, torque_limit: 1000, acceleration_limit: 2}"});
  EXPECT_NEAR(smooth.Step(50, 25).joint_velocity[0], 2 * 0.5, 0.005);
  EXPECT_THAT(Rig::Load(Rig::Wheel(), {"robot.acceleration_limit=2"}),
              FailsWith("lookahead_ms for 'spin'"));
}

TEST(Arms, StartAtRestWhereTheyArePutAndGetGoalsThatTheyCanReach) {
  Trial arm("ur5e_reach",
            {"sensors=null", "commands.goal.offset_rad=0", "randomizers.mass_scale.range=1"});
  const double start = arm.physics().data.qpos[1];
  EXPECT_GT(std::abs(start + 1.5708), 0.01);
  EXPECT_NEAR(arm.Step(std::vector<float>(6), 30).joint_position[1], start, 1e-6);
  Trial home("ur5e_reach", {"sensors=null", "commands.goal.offset_rad=0", "events=null"});
  EXPECT_THAT(home.observation().subspan(24, 12), testing::Each(testing::FloatNear(0, 1e-4)));
}

TEST(Places, OfTheToolAreTheCriticsToo) {
  Trial arm("panda_push", {"sensors=null", "observations.critic.seen={type: offset, to: tool}",
                           "observations.critic.exact={type: expression, value: position(tool)}"});
  arm.Step({0.5, -0.5, 0.5, 0}, 10);
  EXPECT_THAT(arm.observation().last(6).first(3),
              testing::Pointwise(testing::FloatNear(1e-4), arm.observation().last(3)));
}

TEST(Objects, MoveWithTheirParentsOffset) {
  Trial arm("panda_insert",
            {"randomizers.socket.range=0.03",
             "observations.critic.wall={type: expression, value: position(north)}"});
  EXPECT_THAT(arm.observation().last(3),
              testing::Pointwise(testing::FloatNear(1e-6), {0.5755, 0.03, 0.03}));
}

TEST(Objects, RestOnTheGroundWithAGoalAtTheirDistance) {
  Trial arm("panda_push", {});
  for (int seed = 0; seed < 30; ++seed) {
    arm.Reset(seed);
    const std::span<const float> truth = arm.observation().last(14);
    ASSERT_THAT(std::hypot(truth[3], truth[4]),
                testing::AllOf(testing::Ge(0.05), testing::Le(0.2)));
  }
  EXPECT_FALSE(arm.Step(std::vector<float>(4), 10).collided);
  EXPECT_NEAR(arm.physics().data.qpos[11], 0.02, 1e-4);
  EXPECT_THAT(rollout::LoadTask("configs/panda_push.yaml", Words{"scene.objects.0.name=hand"}),
              FailsWith("'hand' is taken"));
  EXPECT_THAT(rollout::LoadTask("configs/panda_push.yaml", Words{"scene.objects.0.shape=sphere"}),
              FailsWith("size_m", "takes 1"));
}

}  // namespace
}  // namespace landfall::sim
