#include "absl/strings/str_cat.h"
#include "tests/support/fixtures.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

std::string WheelWith(const std::string& more) {
  return absl::StrCat(
      R"(<mujoco><worldbody><site name="post"/><body name="wheel" pos="0 0 1"><joint name="spin"/>
      <geom size=".3"/><site name="rim" pos=".3 0 0"/></body></worldbody>)",
      more, "</mujoco>");
}

TEST(EngineChoice, IsLanesUnlessTheExperimentAsksForMujoco) {
  EXPECT_EQ(Rig::Load(WheelWith(""), {}).value()->engine, sim::EngineKind::kLanes);
  EXPECT_EQ(Rig::Load(WheelWith(""), {"physics.engine=mujoco"}).value()->engine,
            sim::EngineKind::kMujoco);
}

TEST(EngineChoice, NamesWhatLanesCannotDo) {
  struct Case {
    std::string model;
    std::string setting;
    std::string feature;
  };
  for (const auto& [model, setting, feature] : std::vector<Case>{
           {"<option noslip_iterations='3'/>", "seed=1", "`noslip_iterations`"},
           {"<option iterations='1'/>", "seed=1", "`iterations` (the model has 1)"},
           {"<option cone='elliptic' impratio='100'/><worldbody><geom size='.1'/></worldbody>",
            "randomizers.contact_impedance.range=[0.9, 0.9999]", "so high an `impratio`"},
           {"<option integrator='implicit'/>", "seed=1", "integrator `implicit`"},
           {"<tendon><spatial name='rope' stiffness='1'><site site='post'/><site "
            "site='rim'/></spatial></tendon>",
            "seed=1", "spatial tendons (tendon 'rope')"},
           {"<sensor><jointpos name='angle' joint='spin'/></sensor>",
            "rewards.odd={type: expression, weight: 1, value: sensor(angle)}",
            "the quantity `sensor`"}}) {
    const auto task = Rig::Load(WheelWith(model), {setting}).value();
    EXPECT_EQ(task->engine, sim::EngineKind::kMujoco);
    EXPECT_THAT(task->engine_reason, testing::HasSubstr(feature));
    EXPECT_THAT(Rig::Load(WheelWith(model), {setting, "physics.engine=lanes"}),
                FailsWith("physics.engine", feature));
  }
}

}  // namespace
}  // namespace landfall::task
