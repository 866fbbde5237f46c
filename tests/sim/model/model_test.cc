#include "sim/model/model.h"

#include <numbers>

#include "absl/strings/str_cat.h"
#include "sim/model/geometry.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

absl::StatusOr<proto::Bundle> BundleOf(const std::string& model) {
  proto::Experiment experiment;
  experiment.mutable_robot()->set_model(model);
  return BundleWithModel(experiment);
}

std::string Tetrahedron(int size) {
  return absl::StrCat("v 0 0 0\nv ", size, " 0 0\nv 0 ", size, " 0\nv 0 0 ", size,
                      "\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
}

std::string WriteMeshModel(const TempFolder& folder, int size) {
  folder.Write("meshes/part.obj", Tetrahedron(size));
  folder.Write("robot/body.xml", R"(<mujoco><asset><mesh name="part" file="part.obj"/></asset>
      <worldbody><body><freejoint/><geom type="mesh" mesh="part" density="6"/></body></worldbody></mujoco>)");
  return folder.Write(
      "robot/main.xml",
      R"(<mujoco><compiler meshdir="../meshes"/><include file="body.xml"/></mujoco>)");
}

TEST(Model, ABundleCompilesWithoutTheFilesThatItCameFrom) {
  for (const int size : {1, 2}) {
    const proto::Bundle bundle = BundleOf(WriteMeshModel(TempFolder(), size)).value();
    EXPECT_EQ(bundle.experiment().robot().model(), "robot/main.xml");
    EXPECT_EQ(bundle.files_size(), 3);
    EXPECT_NEAR(CompileModel(bundle).value()->body_mass[1], size * size * size, 1e-5);
  }
}

TEST(Model, ABundleReadsNothingOutsideItself) {
  const TempFolder folder;
  const std::string outside = folder.Write("outside.xml", "<mujoco/>");
  for (const std::string& path :
       {outside, "/" + outside, "/." + outside, ".." + outside, "../.." + outside}) {
    proto::Bundle bundle;
    bundle.mutable_experiment()->mutable_robot()->set_model("main.xml");
    bundle.add_files()->set_path("main.xml");
    bundle.mutable_files(0)->set_contents(
        absl::StrCat("<mujoco><include file='", path, "'/></mujoco>"));
    EXPECT_THAT(CompileModel(bundle).status(), FailsWith("robot.model", "outside.xml")) << path;
  }
}

TEST(Model, ErrorsNameTheFileAndTheCause) {
  const TempFolder folder;
  EXPECT_THAT(BundleOf(folder / "gone.xml"), FailsWith("robot.model: cannot read", "gone.xml"));
  EXPECT_THAT(BundleOf(folder.Write(
                  "typo.xml", "<mujoco>\n<worldbody>\n<geom sise='1'/></worldbody></mujoco>")),
              FailsWith("typo.xml", "sise", "line 3"));
  const std::string model = WriteMeshModel(folder, 1);
  std::filesystem::remove(folder / "meshes/part.obj");
  EXPECT_THAT(BundleOf(model), FailsWith("part.obj"));
}

TEST(Model, ALongChainOfIncludesIsRefusedHoweverItsTagsAreSpaced) {
  const TempFolder folder;
  for (int i = 0; i < 120; ++i)
    folder.Write(absl::StrCat(i, ".xml"),
                 absl::StrCat("<mujoco>< include file='", i + 1, ".xml'/></mujoco>"));
  folder.Write("120.xml", "<mujoco/>");
  EXPECT_THAT(BundleOf(folder / "0.xml"), FailsWith("100"));
}

TEST(Model, AJointMayNotHaveThePrefixOfPlayJoints) {
  const TempFolder folder;
  const std::string model =
      folder.Write("robot.xml",
                   "<mujoco><worldbody><body><joint name='landfall/play/a'/><geom "
                   "size='1'/></body></worldbody></mujoco>");
  const absl::StatusOr<proto::Bundle> bundle = BundleOf(model);
  EXPECT_THAT(bundle.ok() ? CompileModel(*bundle).status() : bundle.status(),
              FailsWith("landfall/play/a"));
}

TEST(Model, OtherPeoplesModelsCompileFromTheirBundles) {
  const std::filesystem::path robots = "../shared/data/robots";
  if (!std::filesystem::exists(robots)) GTEST_SKIP() << robots << " is not here";
  for (const char* file : {"dmc_quadruped/quadruped.xml", "gymnasium_ant/ant.xml",
                           "kinova_jaco/jaco_arm.xml", "unitree_aliengo/aliengo.xml"}) {
    const ModelPtr plain(mj_loadXML((robots / file).c_str(), nullptr, nullptr, 0));
    const ModelPtr bundled = CompileModel(BundleOf(robots / file).value()).value();
    EXPECT_EQ(mj_getTotalmass(bundled.get()), mj_getTotalmass(plain.get())) << file;
    const bool has_floor =
        std::count(plain->geom_type, plain->geom_type + plain->ngeom, mjGEOM_PLANE) > 0;
    EXPECT_EQ(bundled->ngeom, plain->ngeom + (has_floor ? 0 : 1)) << file;
  }
}

TEST(Go2, HasThePublishedMassAndLimits) {
  const auto task = TaskOf(kGo2Walk);
  EXPECT_NEAR(mj_getTotalmass(task->world.model.get()), 15.206, 1e-3);
  const auto& joints = task->world.robot.joints;
  ASSERT_EQ(joints.size(), 12U);
  EXPECT_THAT(joints[3], testing::Eq(policy::JointSpec{"FR_hip_joint", 25, 0.5, -0.1F, 0.25,
                                                       -1.0472F, 1.0472F, 23.7F, 30.1F}));
  EXPECT_THAT(joints[11], testing::Eq(policy::JointSpec{"RR_calf_joint", 25, 0.5, -1.5, 0.25,
                                                        -2.7227F, -0.83776F, 45.43F, 15.7F}));
}

TEST(Geometry, TheLowestPointIsWhereMujocoFindsThePlane) {
  const auto task = TaskOf(kGo2Walk);
  const mjModel* model = task->world.model.get();
  const DataPtr data(mj_makeData(model));
  Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    for (int i = 3; i < model->nq; ++i) data->qpos[i] = random.Uniform(-1, 1);
    data->qpos[2] = 2;
    mj_kinematics(model, data.get());
    ASSERT_EQ(model->geom_type[0], mjGEOM_PLANE);
    for (int geom = 1; geom < model->ngeom; ++geom) {
      EXPECT_NEAR(LowestPoint(*model, *data, geom),
                  mj_geomDistance(model, data.get(), 0, geom, 10, nullptr), 1e-9);
    }
  }
}

TEST(Model, AJointHasTheLimitOfItsOwnActuatorInWhateverOrderTheyAre) {
  const auto task = Rig::Load(R"(<mujoco><worldbody>
      <body><joint name="spin"/><geom size=".1"/></body>
      <body pos="1 0 0"><joint name="swing"/><geom size=".1"/></body></worldbody>
      <actuator><motor joint="swing" ctrlrange="-7 7"/><motor joint="spin" ctrlrange="-3 3"/></actuator>
      </mujoco>)",
                              {"robot.torque_limit=null"});
  ASSERT_THAT(task, IsOk()) << task.status();
  ASSERT_EQ((*task)->world.robot.joints.size(), 2U);
  for (const policy::JointSpec& joint : (*task)->world.robot.joints)
    EXPECT_EQ(joint.torque_limit, joint.name == "spin" ? 3 : 7) << joint.name;
}

}  // namespace
}  // namespace landfall::sim
