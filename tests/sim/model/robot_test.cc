// The roles of a model's joints, and its feet, ground, linkages and IMU.
#include "sim/model/robot.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/check/model_changes.h"
#include "task/rollout/load.h"
#include "tests/support/still.h"

namespace landfall::sim {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using testing::Property;

class RobotTest : public testing::Test {
 protected:
  // A setting that swaps in a case's model, with one piece of its text replaced.
  std::string Edited(const std::string& model, const std::string& from, const std::string& to) {
    return "robot.model=" +
           temp_.Write("edited.xml", absl::StrReplaceAll(Contents(ModelCase(model)), {{from, to}}));
  }

  TempFolder temp_;
};

TEST_F(RobotTest, TheTightestTorqueLimitCounts) {
  const auto task = TaskOf(ModelCase("torque_limits/probe.yaml"));
  EXPECT_EQ(task->actor.spec.joints[0].torque_limit, 7);
  EXPECT_EQ(task->actor.spec.joints[1].torque_limit, 5);
}

TEST_F(RobotTest, AJointWithAMotorThatIsNotDrivenIsHeldAndCostsNothing) {
  const Words settings = {"robot={joints: [j], kp: 200, kd: 5, torque_limit: 50}",
                          "robot.default_pose={k: 0.7}", "episode.length_s=5",
                          Edited("torque_limits/robot.xml", R"(name="h")", R"(pos="0 0 -.1")")};
  const auto task = TaskOf(ModelCase("torque_limits/probe.yaml"), settings);
  EXPECT_EQ(task->action_size(), 1);
  EXPECT_EQ(task->observation_size(), 1);
  EXPECT_THAT(Checked(task).held_joints(), ElementsAre("k"));
  // Its ball of 4.19 kg hangs 0.1 m out, against a stiffness of 200 N m/rad.
  Still held(task);
  held.After(3);
  EXPECT_NEAR(held.Position("k"), 0.7 - 4.19 * 9.81 * 0.1 * std::sin(0.68) / 200, 1e-3);

  Words limp = settings;
  limp.emplace_back("robot.passive_joints=[k]");
  Still passive(TaskOf(ModelCase("torque_limits/probe.yaml"), limp));
  passive.After(0.2);
  EXPECT_LT(passive.Position("k"), 0.3);
}

TEST_F(RobotTest, FingersOnATendonHaveNoServosOfTheirOwn) {
  const std::string file = ModelCase("tendon_fingers/both.yaml");
  const auto task = TaskOf(file, {"robot.torque_limit=30"});
  EXPECT_THAT(task->world.robot.JointNames().names(), ElementsAre("j1", "j2", "j3", "j4"));
  Still still(task);
  still.After(3);
  EXPECT_NEAR((still.Position("left") + still.Position("right")) / 2, 0.03, 0.002);
  EXPECT_THAT(
      Checked(TaskOf(file, {"robot.torque_limit=30", "robot.joints=['j?', left]"})).findings(),
      Contains(Property(&proto::Finding::message, testing::HasSubstr("driven twice"))));
}

TEST_F(RobotTest, AFloorThatOnlyTheRobotsMaskMeetsStillHoldsIt) {
  EXPECT_GT(Still(TaskOf(ModelCase("floor_masks/floor.yaml"))).After(2).base_position[2], 0.2);
}

TEST_F(RobotTest, HeightsAreAboveTheModelsOwnGround) {
  const std::string file = ModelCase("own_terrain/probe.yaml");
  const std::string on_a_box =
      Edited("own_terrain/lowfloor.xml", R"(type="plane" size="0 0 1" pos="0 0 -0.35")",
             R"(type="box" size="2 2 .1" pos="0 0 -0.45")");
  for (const std::string& model :
       {"robot.model=" + ModelCase("own_terrain/robot.xml"),
        "robot.model=" + ModelCase("own_terrain/lowfloor.xml"), on_a_box}) {
    SCOPED_TRACE(model);
    Still still(TaskOf(file, {model}));
    const Readings& standing = still.After(3);
    EXPECT_NEAR(standing.base_height_m, 0.3445, 0.002);
    EXPECT_NEAR(standing.feet[0].height_m, 0, 0.002);
    EXPECT_NEAR(Still(TaskOf(file, {model, "events={reset_base: {}}"})).After(0).feet[0].height_m,
                0.005, 1e-4);
  }
}

TEST_F(RobotTest, AFootOfSeveralShapesTouchesWithAnyOfThem) {
  // Each foot gets a heel that stays 3 cm up, and comes first.
  const std::string model =
      Edited("own_terrain/lowfloor.xml", R"(<geom fromto="0 0 0 0 0 -0.14"/>)",
             R"(<geom type="sphere" size="0.025" pos="0 0 -0.16"/>)");
  for (const std::string feet : {"'*_calf'", "{FL_calf: [FL_calf/0, FL_foot], other: 'RR_calf'}"}) {
    const auto task = TaskOf(ModelCase("own_terrain/probe.yaml"), {model, "robot.feet=" + feet});
    EXPECT_EQ(task->world.robot.feet[0].name, "FL_calf");
    EXPECT_EQ(task->world.robot.feet[0].geoms.size(), 2);
    Still still(task);
    const FootReading& foot = still.After(2).feet[0];
    EXPECT_TRUE(foot.touching) << feet;
    EXPECT_NEAR(foot.height_m, 0, 0.002);
  }
}

TEST_F(RobotTest, ALinkageStartsClosedWhateverTheResetDraws) {
  const std::string file = ModelCase("loop_open_at_reset/probe.yaml");
  Still posed(TaskOf(file));
  EXPECT_NEAR(posed.Position("pin1"), -0.6, 1e-5);
  EXPECT_NEAR(posed.Position("pin2"), 0.6, 1e-5);
  const auto task = TaskOf(file, {"events={reset_joints: {offset_rad: 0.5}}"});
  for (int seed = 0; seed < 20; ++seed) {
    Still drawn(task, seed);
    EXPECT_GT(std::abs(drawn.Position("motor") - 0.6), 1e-4);
    EXPECT_LT(drawn.Distance("a", "b"), 1e-6) << seed;
    EXPECT_NEAR(drawn.Position("pin2"), drawn.Position("motor"), 1e-5);
  }
}

TEST_F(RobotTest, TheImuMayBeATurnedSiteBehindAJoint) {
  // Its x axis points to the robot's left and its z axis down.
  const auto task =
      TaskOf(ModelCase("imu_off_root/torso.yaml"),
             {Edited("imu_off_root/torso.xml", R"(<site name="imu"/>)",
                     R"(<site name="imu" xyaxes="0 1 0 1 0 0"/>)"),
              "robot.base=imu", "events={reset_base: {yaw_rad: 0}, reset_joints: null}"});
  Still still(task);
  const Readings& readings = still.After(0);
  std::array<double, 9> axes{};
  mju_quat2Mat(axes.data(), readings.imu_quaternion.data());
  EXPECT_THAT(axes, Pointwise(DoubleNear(1e-9), std::array<double, 9>{0, 1, 0, 1, 0, 0, 0, 0, -1}));
  EXPECT_NEAR(readings.gravity[2], -1, 1e-9);
  // The landing pitches the trunk about its y axis, which is the IMU's x axis.
  still.After(0.1);
  EXPECT_GT(std::abs(readings.base_angular_velocity[1]), 0.01);
  EXPECT_NEAR(readings.imu_angular_velocity[0], readings.base_angular_velocity[1],
              0.5 * std::abs(readings.base_angular_velocity[1]));
}

TEST_F(RobotTest, ChecksListOfChangesNamesTheKeys) {
  const auto keys = [](const Words& settings) {
    Words found;
    const auto changes =
        rollout::ModelChanges(*TaskOf(ModelCase("torque_limits/probe.yaml"), settings));
    for (const proto::ModelChange& change : changes.value()) found.push_back(change.key());
    return found;
  };
  EXPECT_THAT(keys({"physics.timestep_ms=2", "scene.ground=none"}), ElementsAre("robot.joints"));
  EXPECT_THAT(
      keys({"robot.armature_kg_m2=0.1"}),
      ElementsAre("physics.timestep_ms", "scene.ground", "robot.joints", "robot.armature_kg_m2"));
}

}  // namespace
}  // namespace landfall::sim
