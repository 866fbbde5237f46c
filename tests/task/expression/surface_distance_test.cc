#include "tests/support/playout.h"
#include "tests/support/rig.h"

namespace landfall::task {
namespace {

constexpr const char* kShapes =
    R"(<mujoco><default><geom contype="0" conaffinity="0"/></default><worldbody>
  <geom name="to_ball" size="1" pos="0 3 4"/>
  <geom name="to_end" type="capsule" size=".5" fromto="2 0 0 4 0 0"/>
  <geom name="to_rim" type="cylinder" size="1 1" pos="4 0 5"/>
  <geom name="to_edge" type="box" size="1 1 1" pos="3 0 0" euler="0 0 45"/>
  <geom name="to_inside" type="box" size="1 1 1"/>
  <geom name="egg" type="ellipsoid" size="1 2 3"/>
  <body name="hub"><joint name="spin"/><geom size=".1"/></body></worldbody></mujoco>)";

TEST(SurfaceDistance, IsToTheNearestPointOfEachShape) {
  const auto task = Rig::Load(kShapes, {ActorSees("surface_distance(hub, 'to_*')")});
  ASSERT_THAT(task, IsOk()) << task.status();
  for (const auto engine : {sim::EngineKind::kMujoco, sim::EngineKind::kLanes}) {
    EXPECT_THAT(Playout(*task, engine).Observation(),
                testing::Pointwise(testing::FloatNear(1e-5), {4.0F, 1.5F, 5.0F, 1.585786F, 0.0F}));
  }
  EXPECT_THAT(Rig::Load(kShapes, {ActorSees("surface_distance(hub, egg)")}),
              FailsWith("egg", "a cylinder or a box"));
}

TEST(SurfaceDistance, IsHiddenByAnExperimentsOwnSignalOfThatName) {
  const auto task =
      Rig::Load(Rig::Wheel(), {"signals={surface_distance: 2}", ActorSees("surface_distance")});
  ASSERT_THAT(task, IsOk()) << task.status();
  EXPECT_THAT(Playout(*task).Observation(), testing::ElementsAre(2));
}

}  // namespace
}  // namespace landfall::task
