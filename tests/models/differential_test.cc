#include "tests/models/differential.h"

#include "sim/model/handles.h"
#include "tests/models/fields.h"
#include "tests/support/fixtures.h"

namespace landfall {
namespace {

void ExpectAgreement(const std::string& model) {
  const absl::StatusOr<ModelComparison> result = CompareWithMujoco(model);
  ASSERT_THAT(result, IsOk()) << model;
  EXPECT_THAT(result->unreported, testing::IsEmpty()) << model;
  EXPECT_LT(result->motion_error, kSameMotion) << model;
  EXPECT_GT(result->travel, 0.01) << model;
}

TEST(Differential, OurModelsAreSimulatedAsMujocoHasThem) {
  for (const char* model : {"go2/go2.xml", "panda/panda.xml", "ur5e/ur5e.xml"})
    ExpectAgreement(std::string("configs/robots/") + model);
  for (const char* model :
       {"contact_pairs/robot.xml", "floor_masks/floor.xml", "forward_axis/x_forward.urdf",
        "loop_init_drives_pins/robot.xml", "own_terrain/robot.xml", "scenery_set_free/robot.xml",
        "tendon_fingers/robot.xml", "torque_limits/robot.xml", "wheels/robot.xml"})
    ExpectAgreement(std::string("tests/data/models/") + model);
}

TEST(Differential, CompilerOptionsAndGravityCompensationKeepTheirMeaning) {
  const TempFolder temp;
  for (const std::string options :
       {"settotalmass='7'", "inertiafromgeom='true' boundmass='0.4'", "fusestatic='true'",
        "inertiafromgeom='false' balanceinertia='true'"}) {
    SCOPED_TRACE(options);
    ExpectAgreement(temp.Write("arm.xml", "<mujoco><compiler " + options + R"(/>
      <default><geom pos="0 0 .1" size=".05" contype="2" conaffinity="0"/></default>
      <worldbody><body pos="0 0 1" gravcomp="0.5">
        <joint name="a" axis="0 1 0" armature=".02" actuatorgravcomp="true"/><geom/>
        <inertial pos=".1 0 0" mass="1" diaginertia=".01 .01 .01"/>
        <body pos=".2 0 0"><geom/><inertial pos="0 0 0" mass=".3" diaginertia=".01 .01 .01"/>
          <body pos=".2 0 0" gravcomp="1"><joint name="b" axis="0 1 0" damping=".1"/><geom/>
            <inertial pos=".1 0 0" mass=".2" diaginertia=".01 .01 .01"/></body></body></body>
      </worldbody>
      <tendon><fixed stiffness="2"><joint joint="a" coef="1"/><joint joint="b" coef="-1"/></fixed></tendon>
      <actuator><position joint="a" kp="9" kv="1"/><motor joint="b"/></actuator></mujoco>)"));
  }
}

TEST(Differential, WhereMujocoReadsAUrdfsInertiaOtherwiseThatIsReported) {
  const TempFolder temp;
  const auto result = CompareWithMujoco(temp.Write("arm.urdf", R"(<robot name="arm">
    <link name="post"/>
    <link name="turned"><inertial><origin rpy="1.5708 0 0" xyz=".1 0 0"/><mass value="1"/>
      <inertia ixx=".03" iyy=".04" izz=".05" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <link name="massless"><inertial><mass value="0"/>
      <inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="a" type="continuous"><parent link="post"/><child link="turned"/></joint>
    <joint name="b" type="fixed"><parent link="turned"/><child link="massless"/></joint></robot>)"));
  ASSERT_THAT(result, IsOk());
  EXPECT_THAT(result->reported, testing::ElementsAre("body_inertia"));
  EXPECT_TRUE(result->agrees());
}

TEST(Differential, AChangedFieldIsFound) {
  const sim::ModelPtr plain(mj_loadXML("configs/robots/ur5e/ur5e.xml", nullptr, nullptr, 0));
  const sim::ModelPtr changed(mj_copyModel(nullptr, plain.get()));
  changed->dof_armature[2] += 1e-6;
  changed->opt.gravity[2] = -9.8;
  for (const auto& compare : {DifferingFields, DifferingFieldsInScene})
    EXPECT_THAT(compare(*plain, *changed), testing::ElementsAre("dof_armature", "opt.gravity"));
}

}  // namespace
}  // namespace landfall
