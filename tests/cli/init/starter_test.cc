#include "cli/init/starter.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sim/model/geom_pairs.h"
#include "tests/support/playout.h"
#include "tests/support/still.h"
#include "transfer/eval/scenario.h"

namespace landfall::init {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class StarterTest : public testing::Test {
 protected:
  // The file must pass `check` with no warning.
  std::shared_ptr<const task::Task> Start(const std::string& model, const std::string& task) {
    std::filesystem::remove(file_);
    const absl::StatusOr<proto::InitReport> written = WriteExperiment(model, task, file_);
    EXPECT_THAT(written, IsOk()) << written.status();
    found_ = written.value_or(proto::InitReport()).DebugString();
    auto compiled = TaskOf(file_);
    const proto::CheckReport report = Checked(compiled);
    EXPECT_EQ(report.findings_size(), 0) << model << ": " << report.DebugString();
    return compiled;
  }

  TempFolder temp_;
  const std::string file_ = temp_ / "new/first.yaml";
  std::string found_;
};

TEST_F(StarterTest, ComesNearTheGo2sOwnRecipeFromItsModelAlone) {
  const auto task = Start("configs/robots/go2/go2.xml", "walk");
  const sim::Robot& robot = task->world.robot;
  EXPECT_THAT(robot.FootNames().names(), ElementsAre("FL_foot", "FR_foot", "RL_foot", "RR_foot"));
  EXPECT_NEAR(robot.joints[0].kp, 25, 0.5);
  EXPECT_NEAR(robot.joints[0].default_position, 0, 0.01);
  EXPECT_NEAR(robot.joints[0].speed_limit, 30, 0.5) << "MJCF has no speed limits";
  EXPECT_TRUE(task->experiment().robot().limits_are_guessed());
  // Two equal links that span 72% of their length.
  EXPECT_NEAR(robot.joints[2].default_position, -2 * std::acos(0.72), 0.03);
  EXPECT_THAT(Contents(file_), HasSubstr("{FL_foot: 0, FR_foot: 0.5, RL_foot: 0.5, RR_foot: 0}"));
}

TEST_F(StarterTest, GivesABipedItsOwnRecipeWithSoftAnklesAndASymmetricNetwork) {
  const auto task = Start("configs/robots/g1/g1.xml", "walk");
  const sim::Robot& robot = task->world.robot;
  EXPECT_EQ(robot.driven_joint_count(), 12);
  EXPECT_EQ(robot.joint_count(), 29);
  EXPECT_EQ(task->experiment().episode().length_s(), 20);
  EXPECT_TRUE(task->experiment().network().symmetric());
  // Unitree's own gains are 100 at the hips and 40 at the ankles.
  EXPECT_NEAR(robot.joints[0].kp, 100, 30);
  EXPECT_NEAR(robot.joints[4].kp, 40, 10);
}

TEST_F(StarterTest, HoldsAWaistThatCarriesBothLegs) {
  std::string model = Contents("configs/robots/g1/g1.xml");
  const auto start_of = [&model](const std::string& body) {
    return model.find("<body name=\"" + body);
  };
  model.insert(start_of("waist_yaw"), "</body>");
  model.insert(
      start_of("left_hip_pitch"),
      "<body name='hips'><joint name='twist' axis='0 0 1' range='-1 1' actuatorfrcrange='-50 50'/>"
      "<inertial mass='1' pos='0 0 -0.1' diaginertia='.01 .01 .01'/>");
  const auto task = Start(temp_.Write("twisting.xml", model), "walk");
  EXPECT_EQ(task->world.robot.driven_joint_count(), 12);
  EXPECT_EQ(task->world.robot.joint_count(), 30);
}

TEST_F(StarterTest, DrivesARoverAtTheSpeedThatItsWheelsGive) {
  Playout episode(Start("configs/robots/rover/rover.xml", "navigate"));
  EXPECT_THAT(found_, HasSubstr("2 driven wheels of 0.050 m radius"));
  for (int step = 0; step < 15; ++step) episode.Step(1);
  EXPECT_NEAR(episode.environment().simulator().readings().base_linear_velocity[0], 0.4, 0.02);
  EXPECT_THAT(WriteExperiment("configs/robots/go2/go2.xml", "navigate", temp_ / "a"),
              FailsWith("2 or more driven wheels"));
}

TEST_F(StarterTest, LetsARoversCastersSlideAndStartsItAtTheCourseOnAFloorOfItsOwn) {
  const std::string model =
      absl::StrReplaceAll(Contents("configs/robots/rover/rover.xml"),
                          {{" condim=\"1\"", ""},
                           {"<worldbody>",
                            "<worldbody><geom type='box' size='20 20 0.1' pos='0 0 -0.1' "
                            "conaffinity='1'/><frame pos='4 1 0'>"},
                           {"</worldbody>", "</frame></worldbody>"}});
  Playout episode(Start(temp_.Write("aside.xml", model), "navigate"));
  EXPECT_THAT(found_, HasSubstr("casters that slide: rear_caster, front_caster"));
  const sim::Vector3 start = episode.environment().simulator().readings().base_position;
  EXPECT_NEAR(std::hypot(start[0], start[1]), 0, 0.01);
  EXPECT_FALSE(episode.environment().task().experiment().robot().balances());
}

TEST_F(StarterTest, APerfectlyBalancedTwoWheelerStillHasToBalance) {
  const std::string model =
      R"(<mujoco><default><joint axis="0 1 0" actuatorfrcrange="-3 3"/></default>
    <worldbody><body name="base" pos="0 0 .1"><freejoint/><geom size=".08" pos="0 0 .2" mass="3"/>
    <body pos="0 .2 0"><joint name="left"/><geom size=".1" mass=".3"/></body>
    <body pos="0 -.2 0"><joint name="right"/><geom size=".1" mass=".3"/></body>
    </body></worldbody></mujoco>)";
  EXPECT_TRUE(Start(temp_.Write("two.xml", model), "navigate")->experiment().robot().balances());
}

TEST_F(StarterTest, FindsAnArmsToolAndLeavesItsFingersOut) {
  const auto task = Start("configs/robots/panda/panda.xml", "reach");
  EXPECT_EQ(task->experiment().robot().tool(), "panda_hand_tcp");
  EXPECT_EQ(task->world.robot.chain.links.size(), 7U);
  EXPECT_TRUE(task->experiment().robot().limits_are_guessed()) << "MJCF has no speed limits";
}

TEST_F(StarterTest, ExcludesOnlyTheContactsOfAnArmsOverlappingLinks) {
  // This ball on the third link lies inside the first link's capsule in every pose.
  const std::string model = temp_.Write(
      "arm.xml",
      absl::StrReplaceAll(
          Contents("configs/robots/panda/panda.xml"),
          {{R"(<geom name="link3")",
            R"(<geom class="upper" type="sphere" size="0.02" pos="0 0 -0.316"/><geom name="link3")"}}));
  const auto task = Start(model, "reach");
  EXPECT_THAT(Contents(file_), HasSubstr("- [panda_link1, panda_link3]\n"));
  EXPECT_EQ(task->world.robot.default_qpos,
            Start("configs/robots/panda/panda.xml", "reach")->world.robot.default_qpos)
      << "the overlap changed the search for a pose";
  const mjModel& compiled = *task->world.model;
  const auto may_collide = [&compiled](const char* first, const char* second) {
    return sim::MayCollide(compiled, mj_name2id(&compiled, mjOBJ_GEOM, first),
                           mj_name2id(&compiled, mjOBJ_GEOM, second));
  };
  EXPECT_FALSE(may_collide("link1", "panda_link3/0"));
  EXPECT_TRUE(may_collide("link1", "link5"));
  const auto with = [this](const std::string& pairs) {
    return transfer::LoadScenario(file_, {{"robot.excluded_contacts=" + pairs}}).status();
  };
  EXPECT_THAT(with("[panda_link1, panda_link3]"),
              FailsWith("two different bodies", "[panda_link1]"));
  EXPECT_THAT(with("[[panda_link1, wrist]]"), FailsWith("robot.excluded_contacts.0.1", "'wrist'"));
}

TEST_F(StarterTest, LetsAnArmsFirstLinkReachIntoTheGround) {
  Start(temp_.Write("arm.xml", absl::StrReplaceAll(Contents("configs/robots/panda/panda.xml"),
                                                   {{"0 0 -0.05 0 0 -0.2", "0 0 -0.05 0 0 -0.3"}})),
        "reach");
  EXPECT_THAT(Contents(file_), HasSubstr("- [world, panda_link1]\n"));
}

TEST_F(StarterTest, FindsFeetThatTouchOnlyThroughPairs) {
  Start(ModelCase("contact_pairs/robot.xml"), "walk");
  EXPECT_THAT(found_, HasSubstr("4 legs of 0.40 m"));
}

TEST_F(StarterTest, LeavesSceneryFixed) {
  EXPECT_EQ(Start(ModelCase("scenery_set_free/robot.xml"), "walk")->world.model->nv, 14);
}

TEST_F(StarterTest, DrivesOnlyTheJointsThatHaveMotorsAndStartsWithLoopsClosed) {
  const auto task = Start(ModelCase("loop_init_drives_pins/robot.xml"), "walk");
  EXPECT_THAT(task->world.robot.JointNames().names(),
              ElementsAre("FL_hip", "FL_motor", "FR_hip", "FR_motor", "RL_hip", "RL_motor",
                          "RR_hip", "RR_motor"));
  Still still(task);
  for (const std::string leg : {"FL", "FR", "RL", "RR"})
    EXPECT_LT(still.Distance(leg + "_a", leg + "_b"), 1e-6);
}

TEST_F(StarterTest, DrivesWheelsByVelocityAndDoesNotReadTheirAngles) {
  const auto task = Start(ModelCase("wheels/robot.xml"), "walk");
  EXPECT_THAT(found_, HasSubstr("4 legs of 0.40 m"));
  const policy::ControllerSpec& spec = task->actor.spec;
  for (size_t i = 0; i < spec.joints.size(); ++i)
    EXPECT_EQ(spec.joints[i].mode == policy::JointSpec::Mode::kVelocity, i % 3 == 2) << i;
  const auto reads_positions = [&spec](const policy::FeatureSpec& feature) {
    return feature.kind == policy::FeatureSpec::Kind::kInput &&
           spec.inputs[feature.input].name == "joint_pos";
  };
  EXPECT_THAT(std::ranges::find_if(spec.features, reads_positions)->picks,
              ElementsAre(0, 1, 3, 4, 6, 7, 9, 10));
}

TEST_F(StarterTest, HoldsAGrippersTendonAndGivesItsFingersNoServos) {
  const auto task = Start(ModelCase("tendon_fingers/robot.xml"), "reach");
  EXPECT_THAT(task->world.robot.JointNames().names(), ElementsAre("j1", "j2", "j3", "j4"));
  EXPECT_EQ(task->world.robot.roles.held_actuators.size(), 1);
}

TEST_F(StarterTest, KeepsTheGainsAndArmaturesThatAModelStates) {
  const std::string model =
      absl::StrReplaceAll(Contents(ModelCase("tendon_fingers/robot.xml")),
                          {{R"(<motor name="m2" joint="j2" ctrlrange="-30 30"/>)",
                            R"(<position joint="j2" kp="123" kv="4.5" forcerange="-30 30"/>)"}});
  const auto task = Start(temp_.Write("arm.xml", model), "reach");
  EXPECT_EQ(task->world.robot.joints[1].kp, 123);
  EXPECT_EQ(task->world.robot.joints[1].kd, 4.5);
  EXPECT_EQ(task->world.model->dof_armature[1], 0.02);
}

TEST_F(StarterTest, HoldsTheWaistOfAModelThatNamesNoMotorAtAll) {
  const std::string model = absl::StrReplaceAll(Contents(ModelCase("imu_off_root/torso.xml")),
                                                {{R"(actuatorfrcrange="-25 25")", ""}});
  const auto task = Start(temp_.Write("robot.xml", model), "walk");
  EXPECT_THAT(Checked(task).held_joints(), ElementsAre("waist"));
}

TEST_F(StarterTest, TakesTheKeyframesOfAllAttachedModels) {
  temp_.Write("leg.xml", R"(<mujoco><worldbody><body name="thigh">
    <joint name="hip" axis="0 1 0"/><geom type="capsule" size=".02" fromto="0 0 0 0 0 -.2"/>
    <body name="calf" pos="0 0 -.2"><joint name="knee" axis="0 1 0"/><geom size=".03" pos="0 0 -.2"/>
    </body></body></worldbody>
    <keyframe><key name="handstand" qpos="2 0"/><key name="stand" qpos=".6 -1.2"/></keyframe></mujoco>)");
  std::string model = R"(<mujoco><asset><model name="leg" file="leg.xml"/></asset>
    <worldbody><body name="trunk" pos="0 0 .4"><freejoint/><geom type="box" size=".2 .08 .04"/>)";
  for (const auto& [leg, place] :
       {std::pair("FL_", ".2 .12"), {"FR_", ".2 -.12"}, {"RL_", "-.2 .12"}, {"RR_", "-.2 -.12"}})
    absl::StrAppend(&model, "<frame pos='", place, " 0'><attach model='leg' body='thigh' prefix='",
                    leg, "'/></frame>");
  const auto task = Start(temp_.Write("robot.xml", model + "</body></worldbody></mujoco>"), "walk");
  ASSERT_EQ(task->world.robot.joint_count(), 8);
  for (int i = 0; i < 8; ++i)
    EXPECT_FLOAT_EQ(task->world.robot.joints[i].default_position, i % 2 == 0 ? 0.6 : -1.2);
}

TEST_F(StarterTest, KeepsAGripperAsOpenAsItsKeyframeAndTargetsWithinTheControlRange) {
  const std::string model = absl::StrReplaceAll(
      Contents(ModelCase("tendon_fingers/robot.xml")),
      {{R"(<motor name="m1" joint="j1" ctrlrange="-30 30"/>)",
        R"(<position joint="j1" gear="2" kp="20" kv="1" ctrlrange="-1 2" forcerange="-15 15"/>)"},
       {"</mujoco>",
        R"(<keyframe><key name="home" qpos=".5 -1.2 1.6 .3 .03 .03"/></keyframe></mujoco>)"}});
  const sim::Robot robot = Start(temp_.Write("arm.xml", model), "reach")->world.robot;
  EXPECT_FLOAT_EQ(robot.actuators.at(0).default_position, 0.03);
  EXPECT_EQ(robot.joints[0].target_range(), std::pair(-0.5F, 1.0F));
}

TEST_F(StarterTest, NamesARobotThatFacesAnotherWayAndItsAdviceWorks) {
  Start(ModelCase("forward_axis/x_forward.urdf"), "walk");
  const std::string right = found_.substr(found_.find("4 legs"));
  for (const auto& [file, fault] :
       {std::pair("y_forward.urdf", "faces along y"), std::pair("y_up.urdf", "has +y up")}) {
    const std::string model = ModelCase(std::string("forward_axis/") + file);
    const absl::Status refusal = WriteExperiment(model, "walk", temp_ / "refused.yaml").status();
    ASSERT_THAT(refusal, FailsWith(fault, "must face +x with z up"));
    const auto between = [text = std::string(refusal.message())](const std::string& start,
                                                                 const std::string& end) {
      const size_t first = text.find(start) + start.size();
      return text.substr(first, text.find(end, first) - first);
    };
    const std::string turned = absl::StrReplaceAll(
        Contents(model), {{"</robot>",
                           "<link name='top'/><joint name='turn' type='fixed'><parent link='top'/>"
                           "<child link='" +
                               between("and join ", " to it") + "'/>" +
                               between("fixed joint with ", ";") + "</joint></robot>"}});
    EXPECT_EQ(Start(temp_.Write("turned.urdf", turned), "walk")->world.robot.feet.size(), 4);
    EXPECT_THAT(found_, HasSubstr(right.substr(0, right.find(','))));
  }
}

TEST_F(StarterTest, WorksOnOtherPeoplesModels) {
  const std::string robots = "../shared/data/robots/";
  if (!std::filesystem::exists(robots)) GTEST_SKIP() << "no " << robots;
  EXPECT_EQ(Start(robots + "unitree_aliengo/aliengo.xml", "walk")->world.robot.feet.size(), 4U);
  EXPECT_EQ(Start(robots + "gymnasium_ant/ant.xml", "walk")->world.robot.feet.size(), 4U);
  EXPECT_EQ(Start(robots + "kinova_jaco/jaco_arm.xml", "reach")->experiment().robot().tool(),
            "wristsite");
}

TEST_F(StarterTest, SaysWhyARobotDoesNotSuitAndOverwritesNothing) {
  EXPECT_THAT(WriteExperiment("configs/robots/ur5e/ur5e.xml", "walk", temp_ / "a"),
              FailsWith("--robot", "--task reach"));
  EXPECT_THAT(WriteExperiment("configs/robots/go2/go2.xml", "reach", temp_ / "a"),
              FailsWith("base is free"));
  EXPECT_THAT(WriteExperiment("configs/robots/crazyflie/crazyflie.xml", "walk", temp_ / "a"),
              FailsWith("crazyflie_hover"));
  EXPECT_THAT(WriteExperiment("configs/robots/go2/go2.xml", "walk", temp_.Write("mine", "text")),
              FailsWith("exists"));
  EXPECT_EQ(Contents(temp_ / "mine"), "text");
}

}  // namespace
}  // namespace landfall::init
