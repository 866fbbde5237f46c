#include "sim/model/soft_objects.h"

#include <numbers>

#include "absl/strings/str_cat.h"
#include "task/rollout/evaluation_runner.h"
#include "tests/support/rig.h"

namespace landfall::sim {
namespace {

// It sticks out level from the robot, whose servos compensate gravity.
Words Cantilever(const std::string& randomizers = "{}") {
  return {
      std::string(
          "scene.objects=[{name: wire, shape: cable, size_m: [0.004, 0.2], segments: 40, parent: "
          "wheel, "
          "mass_kg: 0.002, young_modulus_pa: 1e9, relaxation_ms: 100, direction: [0, 1, 0]}]"),
      "robot.gravity_compensation=true", "randomizers=" + randomizers, "physics.timestep_ms=5",
      "observations.critic.end={type: expression, value: position(wire_end)}"};
}

double SagAfter(int steps, const std::string& randomizers = "{}") {
  Rig rig(Rig::Wheel(), Cantilever(randomizers));
  rig.Step(0, steps);
  EXPECT_NEAR(rig.observation()[2], 0.2, 1e-3);
  return 1 - rig.observation()[3];
}

TEST(SoftObjects, ACableSagsAsABeamDoes) {
  // w L^4 / (8 E I). The first segment is rigid, which shortens the beam by half of one.
  const double sag = 0.002 * 9.81 / 0.2 * std::pow(0.1975, 4) /
                     (8 * 1e9 * std::numbers::pi * std::pow(0.002, 4) / 4);
  EXPECT_NEAR(SagAfter(50), sag, 0.02 * sag);
  EXPECT_NEAR(SagAfter(50, "{soft_stiffness_scale: {range: 2}}"), sag / 2, 0.01 * sag);
  // Damped this heavily, it creeps there with the relaxation time.
  EXPECT_NEAR(SagAfter(20, "{soft_damping_scale: {range: 4}}"), sag * (1 - std::exp(-1)),
              0.03 * sag);
}

// A plate of 0.5 kg lies on a soft cube of 5 cm.
Words Sponge(const std::string& randomizers = "{}") {
  return {
      std::string(
          "scene.objects=[{name: sponge, shape: soft_box, size_m: [0.05, 0.05, 0.05], mass_kg: "
          "0.02, "
          "young_modulus_pa: 4e4, position_m: [1, 0, 0.025]}, "
          "{name: plate, size_m: [0.08, 0.08, 0.01], mass_kg: 0.5, position_m: [1, 0, 0.055]}]"),
      "scene.ground=plane", "physics.timestep_ms=4", "randomizers=" + randomizers,
      std::string("observations.critic.seen={type: expression, value: 'join(position(plate).z, "
                  "contact_force(sponge, plate), position(sponge))'}")};
}

TEST(SoftObjects, ASoftBoxGivesWayByItsModulusAndReportsItsContacts) {
  const double squeeze = 0.5 * 9.81 / (0.05 * 0.05) / 4e4 * 0.05;
  for (const double scale : {1, 2}) {
    Rig rig(Rig::Wheel(), Sponge(absl::StrCat("{soft_stiffness_scale: {range: ", scale, "}}")));
    rig.Step(0, 30);
    EXPECT_NEAR(0.055 - rig.observation()[1], squeeze / scale, 0.2 * squeeze / scale);
    EXPECT_NEAR(rig.observation()[2], 0.5 * 9.81, 0.1);
  }
}

TEST(SoftObjects, ASoftBoxIsPlacedSeenAndGivenItsFriction) {
  Words settings = Sponge("{friction: {range: 0.3, geoms: sponge}}");
  settings.insert(
      settings.end(),
      {"events.place={body: sponge, y_m: 0.5, yaw_rad: 3}", "network.convolutions=[]",
       "signals.eye={type: depth_camera, position_m: [1.015, 0.5, 0.5], looks: [0, 0, -1], "
       "up: [1, 0, 0], width: 1, height: 1}",
       "observations.actor.eye={}"});
  Rig rig(Rig::Wheel(), settings);
  rig.Step(0, 10);
  EXPECT_NEAR(rig.observation()[0], 0.45, 0.002);
  EXPECT_NEAR(rig.observation()[5], 0.5, 1e-3);
  EXPECT_EQ(rig.model().flex_friction[0], 0.3);
}

TEST(SoftObjects, OnlyMujocoSimulatesThem) {
  for (const Words& settings : {Cantilever(), Sponge()}) {
    const auto task = Rig::Load(Rig::Wheel(), settings).value();
    EXPECT_EQ(task->engine, EngineKind::kMujoco);
    EXPECT_THAT(rollout::CheckEngine(*task, EngineKind::kBullet), FailsWith("soft objects"));
    EXPECT_THAT(task->world.robot.roles.driven, testing::SizeIs(1));
  }
}

TEST(SoftObjects, WhatWouldDivergeIsRefused) {
  const auto with = [](Words settings, const std::string& change) {
    settings.push_back(change);
    return Rig::Load(Rig::Wheel(), settings);
  };
  EXPECT_THAT(with(Cantilever(), "physics.disable=[eulerdamp]"), FailsWith("eulerdamp"));
  EXPECT_THAT(with(Cantilever(), "scene.objects.0.relaxation_ms=1"),
              FailsWith("two physics steps"));
  EXPECT_THAT(with(Cantilever(), "scene.objects.0.segments=60"), FailsWith("must be under 50"));
  EXPECT_THAT(with(Sponge(), "scene.objects.0.young_modulus_pa=1e9"), FailsWith("too stiff"));
}

}  // namespace
}  // namespace landfall::sim
