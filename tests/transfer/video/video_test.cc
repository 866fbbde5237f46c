#include "common/base/random.h"
#include "sim/model/handles.h"
#include "tests/support/fixtures.h"
#include "transfer/video/embree_meshes.h"
#include "transfer/video/tracking_camera.h"

namespace landfall::transfer {
namespace {

TEST(EmbreeMeshes, MeetRaysWhereMujocoDoes) {
  const TempFolder folder;
  const std::string file = folder.Write("meshes.xml", R"(<mujoco>
    <asset>
      <mesh name="ring" builtin="supertorus" params="20 0.3 1 1"/>
      <mesh name="wedge" vertex="0 0 0  1 0 0  0 2 0  0 0 0.5"/>
    </asset>
    <worldbody>
      <geom type="mesh" mesh="wedge" pos="0.5 0 0" euler="10 50 20"/>
      <geom type="mesh" mesh="ring" pos="0 0.3 0.2" euler="60 0 30"/>
    </worldbody></mujoco>)");
  const sim::ModelPtr model(mj_loadXML(file.c_str(), nullptr, nullptr, 0));
  const sim::DataPtr data(mj_makeData(model.get()));
  mj_kinematics(model.get(), data.get());
  const auto meshes = IndexMeshes(*model);
  const sim::RayCaster ours(*model, *data, meshes.get());
  const sim::RayCaster plain(*model, *data);
  Random random(1);
  const auto point = [&random](double reach) {
    return sim::Vector{{random.Uniform(-reach, reach), random.Uniform(-reach, reach),
                        random.Uniform(-reach, reach)}};
  };
  int hits = 0;
  for (int i = 0; i < 300; ++i) {
    const sim::Vector origin = point(1).Unit() * 5;
    const sim::Ray ray{origin, (point(1) - origin).Unit()};
    sim::Hit found;
    sim::Hit expected;
    ours.TryThings(ours.things(), ray, found);
    plain.TryThings(plain.things(), ray, expected);
    ASSERT_EQ(found.geom, expected.geom);
    if (expected.geom < 0) continue;
    ++hits;
    EXPECT_NEAR(found.distance, expected.distance, 1e-4);
    EXPECT_NEAR(found.normal.Dot(expected.normal), 1, 1e-4);
  }
  EXPECT_GT(hits, 100);
}

TEST(TrackingCamera, KeepsTheRobotAndAnyGoalInThePicture) {
  const auto task = TaskOf(kGo2Walk);
  const mjModel& model = *task->world.model;
  const sim::DataPtr data(mj_makeData(&model));
  mj_fwdKinematics(&model, data.get());
  Random random(2);
  for (int i = 0; i < 100; ++i) {
    const sim::Vector goal{{random.Uniform(-8, 8), random.Uniform(-8, 8), random.Uniform(0, 3)}};
    const CameraOptions options{random.Uniform(-180, 180), random.Uniform(-80, 80)};
    const Shot shot = TrackingCamera::Create(task->world, options)->Next(model, *data, goal.v);
    const sim::Vector ahead = (sim::Vector{shot.centre} - sim::Vector{shot.eye}).Unit();
    const sim::Vector right = ahead.Cross({{0, 0, 1}}).Unit();
    for (const sim::Vector& point : {goal, sim::Vector::At(data->qpos)}) {
      const sim::Vector way = point - sim::Vector{shot.eye};
      EXPECT_LT(std::abs(way.Dot(right)), 16.0 / 9 * kHalfView * way.Dot(ahead));
      EXPECT_LT(std::abs(way.Dot(right.Cross(ahead))), kHalfView * way.Dot(ahead));
    }
  }
  EXPECT_THAT(TrackingCamera::Create(task->world, {.follow = "nose"}),
              FailsWith("--follow", "'nose'"));
}

}  // namespace
}  // namespace landfall::transfer
