#include "common/store/run_folder.h"
#include "policy/file/policy_file.h"
#include "tests/runtime/bench.h"
#include "tests/support/fixtures.h"
#include "transfer/export/export.h"

namespace landfall {
namespace {

// A drone that can only rise and sink, over ground at some height. Its policy is a hand-made linear
// one: thrust rises with the goal's height above it, and falls with its speed.
class LandingTest : public testing::Test {
 protected:
  LandingTest() {
    const auto task =
        TaskOf("configs/crazyflie_hover.yaml",
               {"observations.actor={offset: {knee_m: 0}, tracked_velocity: {frames: "
                "1}, axes: null, gravity: null, base_ang_vel: null, last_action: null}"});
    policy::Policy policy = RandomPolicy(*task);
    std::vector<float> weights;
    for (int rotor = 0; rotor < 4; ++rotor) weights.insert(weights.end(), {0, 0, 2, 0, 0, -1.5});
    policy.actor = LinearNetwork(weights, {0, 0, 0, 0});
    WriteRandomRun(*task, temp_ / "run");
    const store::RunFolder run(temp_ / "run");
    proto::Checkpoint checkpoint = run.ReadCheckpoint().value();
    checkpoint.mutable_versions(0)->set_policy(policy::EncodePolicy(policy));
    EXPECT_THAT(run.WriteCheckpoint(checkpoint), IsOk());
    EXPECT_THAT(transfer::Export({.run = temp_ / "run"}, temp_ / "export"), IsOk());
  }

  // Ends a hover at 1.2 m, and flies until the rotors are cut or for 30 s.
  LandfallPhase Land(float ground_m) {
    LandfallOptions options = LANDFALL_DEFAULT_OPTIONS;
    options.allow_unverified = 1;
    Bench bench(landfall_open((temp_ / "export").c_str(), &options, nullptr, 0));
    bench.readings["command"] = bench.readings["tracked_position"] = {0, 0, 1.2};
    bench.PowerOn();
    landfall_finish(bench.runtime);
    float& height = bench.readings["tracked_position"][2];
    float& speed = bench.readings["tracked_velocity"][2];
    for (int step = 0; step < 1500 && bench.Step() != LANDFALL_STATE_STOPPED; ++step) {
      speed += 0.02F * (4 * bench.commands[0].torque / 0.0319F - 9.81F);
      height += 0.02F * speed;
      fastest_m_s_ = std::max(fastest_m_s_, -speed);
      if (height < ground_m) {
        height = ground_m;
        speed = 0;
      }
    }
    height_m_ = height;
    return landfall_phase(bench.runtime);
  }

  TempFolder temp_;
  float height_m_ = 0;
  float fastest_m_s_ = 0;
};

TEST_F(LandingTest, ADroneLandsGentlyBeforeItsRotorsAreCut) {
  EXPECT_EQ(Land(0.02), LANDFALL_PHASE_STOPPED);
  EXPECT_FLOAT_EQ(height_m_, 0.02);
  EXPECT_LT(fastest_m_s_, 0.4);
}

TEST_F(LandingTest, OneThatDoesNotComeDownToTheGroundKeepsFlying) {
  EXPECT_EQ(Land(0.8), LANDFALL_PHASE_BALANCING);
}

}  // namespace
}  // namespace landfall
