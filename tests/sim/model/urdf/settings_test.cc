#include <span>

#include "sim/model/servo_specs.h"
#include "tests/sim/model/urdf/converted.h"

namespace landfall::sim::urdf {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kBox =
    R"(<collision><origin xyz="1 0 0"/><geometry><box size=".1 .2 .3"/></geometry></collision>)";

std::string Inertia(double mass, double x, double y, double z) {
  return absl::StrCat("<inertial><mass value='", mass, "'/><inertia ixx='", x, "' iyy='", y,
                      "' izz='", z, "' ixy='0' ixz='0' iyz='0'/></inertial>");
}

double LimitOf(const mjModel& model, std::string_view prefix) {
  const int id = mj_name2id(&model, mjOBJ_NUMERIC, absl::StrCat(prefix, "j").c_str());
  return id < 0 ? 0 : model.numeric_data[model.numeric_adr[id]];
}

class UrdfSettings : public testing::Test {
 protected:
  absl::StatusOr<Converted> Of(const Arm& arm) { return Load(temp_.Write("r.urdf", arm.Text())); }

  // Compares the mass matrix, the gravity torques and the damping with those of MuJoCo's reader.
  void ExpectAsInMujoco(const Arm& arm) {
    SCOPED_TRACE(arm.Text());
    const absl::StatusOr<Converted> ours = Of(arm);
    ASSERT_THAT(ours, IsOk());
    std::array<char, 300> error{};
    const SpecPtr spec(mj_parseXMLString(arm.Text().c_str(), nullptr, error.data(), error.size()));
    ASSERT_NE(spec, nullptr) << error.data();
    const ModelPtr theirs(mj_compile(spec.get(), nullptr));
    ASSERT_NE(theirs, nullptr) << mjs_getError(spec.get());
    const auto dynamics = [](const mjModel& model) {
      const DataPtr data(mj_makeData(&model));
      mj_forward(&model, data.get());
      std::vector<double> values(model.nv * model.nv);
      mj_fullM(&model, data.get(), values.data());
      values.insert(values.end(), data->qfrc_bias, data->qfrc_bias + model.nv);
      values.insert(values.end(), model.dof_damping, model.dof_damping + model.nv);
      values.push_back(model.body_mass[model.nbody - 1]);
      return values;
    };
    EXPECT_THAT(dynamics(*ours->model), Near(dynamics(*theirs), 1e-8));
  }

  TempFolder temp_;
};

TEST_F(UrdfSettings, TakesQuaternionsAndEveryLimit) {
  const auto task = TaskOf("tests/data/models/newer_urdf/probe.yaml");
  const mjModel& model = *task->world.model;
  EXPECT_THAT(std::span(model.body_quat + 8, 4), Near({std::sqrt(0.5), std::sqrt(0.5), 0, 0}));
  EXPECT_THAT(std::span(model.jnt_range, 2), ElementsAre(-2.8973, 2.8973));
  EXPECT_EQ(LimitOf(model, kAccelerationLimitPrefix), 5);
  EXPECT_EQ(LimitOf(model, kJerkLimitPrefix), 100);
  EXPECT_THAT(task->bundle.repairs(), HasLine("soft limits", ": j"));
  EXPECT_THAT(task->bundle.repairs(), HasLine("k_position of <safety_controller> (line 8)"));
}

TEST_F(UrdfSettings, RefusesAQuaternionThatIsNoneOrDisagrees) {
  EXPECT_THAT(Of({.joint = "<origin quat_xyzw='0 0 0 0'/>"}), FailsWith("r.urdf:3", "'0 0 0 0'"));
  EXPECT_THAT(Of({.joint = "<origin rpy='0 0 0' quat_xyzw='1 0 0 0'/>"}),
              FailsWith("r.urdf:3", "keep one"));
}

TEST_F(UrdfSettings, TheLowerOfAccelerationAndDecelerationHolds) {
  const Converted arm =
      Of({.joint =
              "<limit lower='-inf' upper='inf' acceleration='5' deceleration='3' jerk='inf'/>"})
          .value();
  EXPECT_EQ(LimitOf(*arm.model, kAccelerationLimitPrefix), 3);
  EXPECT_EQ(arm.model->nnumeric, 1);
  EXPECT_FALSE(arm.model->jnt_limited[0]);
  EXPECT_THAT(arm.repairs, ElementsAre(testing::HasSubstr("deceleration")));
}

TEST_F(UrdfSettings, SoftLimitsOnlyNarrowARange) {
  for (const auto& [soft, lower, upper] :
       {std::tuple("soft_lower_limit='-5' soft_upper_limit='0.5'", -1.0, 0.5),
        std::tuple("soft_lower_limit='-0.5'", -0.5, 1.0),
        std::tuple("soft_lower_limit='0' soft_upper_limit='0'", -1.0, 1.0)}) {
    const Converted arm =
        Of({.joint = absl::StrCat("<limit lower='-1' upper='1'/><safety_controller ", soft, "/>")})
            .value();
    EXPECT_THAT(std::span(arm.model->jnt_range, 2), ElementsAre(lower, upper)) << soft;
    EXPECT_THAT(arm.repairs, HasLine("soft limits")) << soft;
  }
}

TEST_F(UrdfSettings, CompilerOptionsMeanWhatTheyDoInMujoco) {
  for (const auto& [options, link] : std::vector<std::pair<std::string, std::string>>{
           {"balanceinertia='true'", Inertia(1, 0.01, 0.02, 0.09)},
           {"boundmass='3' boundinertia='0.025'", kInertial},
           {"boundinertia='0.1'", Inertia(1, 0, 0, 0)},
           {"settotalmass='7' angle='degree'", kInertial},
           {"inertiafromgeom='true'", absl::StrCat(kInertial, kBox)},
           {"fusestatic='false'", kBox}}) {
    ExpectAsInMujoco({.link = link,
                      .joint = "<axis xyz='1 2 3'/>",
                      .more = absl::StrCat("<mujoco><compiler ", options, "/></mujoco>")});
  }
}

TEST_F(UrdfSettings, PlanarAndSphericalJointsAreMujocos) {
  for (const char* type : {"planar", "spherical"}) {
    ExpectAsInMujoco(
        {.link = kBox, .joint = "<axis xyz='1 2 2'/><dynamics damping='3'/>", .type = type});
  }
  EXPECT_EQ(Of({.joint = "", .type = "floating"}).value().model->nq, 7);
}

TEST_F(UrdfSettings, TakesOptionsAndSizesAndListsTheRest) {
  const Converted arm = Of({.link = absl::StrCat(kInertial, MeshOf("gone.stl", "visual")),
                            .more = R"(<mujoco><size memory="3M"/><default/>
      <compiler discardvisual="true" fusestatic="true" alignfree="true"/>
      <option gravity="0 0 -1.62" timestep="0.01" gravty="1"><flag limit="disable"/></option>
      </mujoco>)"})
                            .value();
  EXPECT_EQ(arm.model->opt.gravity[2], -1.62);
  EXPECT_EQ(arm.model->opt.disableflags, mjDSBL_LIMIT);
  EXPECT_EQ(arm.model->narena, 3 << 20);
  EXPECT_EQ(arm.repairs.size(), 2U);
  EXPECT_THAT(arm.repairs,
              HasLine("<default> (line 2)", "alignfree", "gravty of <option> (line 4)"));
  EXPECT_THAT(arm.repairs, HasLine("overruled", "fusestatic", "physics.timestep_ms"));
  EXPECT_THAT(Of({.more = "<mujoco><option cone='round'/></mujoco>"}),
              FailsWith("r.urdf:2", "cone of <option>", "'round'"));
}

TEST_F(UrdfSettings, ListsWhatItIgnoresUnlessThatIsHarmless) {
  EXPECT_THAT(Of({.more = R"(<gazebo reference="arm"><material>Gazebo/Red</material></gazebo>
      <transmission><type>transmission_interface/SimpleTransmission</type></transmission>)"})
                  .value()
                  .repairs,
              IsEmpty());
  const Converted arm =
      Of({.link = absl::StrCat(kInertial, kInertial, "<contact/>"),
          .joint = "<limit lower='-1' upper='1'/><dynamics dampnig='1' friction='-1'/>",
          .type = "continuous",
          .more =
              "<gazebo><mu1>2</mu1></gazebo><drake:linear_bushing_rpy/>"
              "<transmission name='wrist'><type>DifferentialTransmission</type></transmission>"})
          .value();
  EXPECT_THAT(arm.repairs, HasLine("<mu1> in <gazebo> (line 2)", "<drake:linear_bushing_rpy>",
                                   "dampnig of <dynamics>", "a second <inertial>", "<contact>"));
  EXPECT_THAT(arm.repairs, HasLine("transmission", "wrist"));
  EXPECT_THAT(arm.repairs, HasLine("continuous", ": j"));
  EXPECT_THAT(arm.repairs, HasLine("negative", ": j"));
}

TEST_F(UrdfSettings, SaysWhereItDepartsFromMujocoNearTheRoot) {
  const Converted arm = Of({.link = absl::StrCat(kInertial, kBox),
                            .more = absl::StrCat("<link name='cover'>", kBox, R"(</link>
      <joint name="f" type="fixed"><parent link="base"/><child link="cover"/></joint>)")})
                            .value();
  EXPECT_EQ(mj_getTotalmass(arm.model.get()), 2);
  EXPECT_THAT(arm.repairs, HasLine("add no mass", ": cover"));
  EXPECT_THAT(arm.repairs, HasLine("does not collide", ": arm"));
}

}  // namespace
}  // namespace landfall::sim::urdf
