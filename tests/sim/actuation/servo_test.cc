#include "sim/actuation/servo.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/random.h"
#include "tests/support/fixtures.h"

namespace landfall::sim {
namespace {

constexpr double kTimestep = 0.005;
constexpr int kSubsteps = 4;

struct OneServo {
  OneServo(float kp, float kd, float limit, double max_latency_s)
      : servo({{.kp = kp, .kd = kd, .torque_limit = limit}}, kTimestep, kSubsteps, max_latency_s,
              layout),
        state(layout.bytes()) {
    servo.SetNominal(state);
    servo.Reset(state);
  }

  double Torque(int substep, double position = 0, double velocity = 0) {
    double torque = 0;
    servo.Torques(state, substep, {&position, 1}, {&velocity, 1}, {&torque, 1});
    return torque;
  }

  StateLayout layout;
  Servo servo;
  std::vector<std::byte> state;
};

TEST(Servo, IsAPdLawWithinTheTorqueLimit) {
  OneServo joint(20, 0.5, 8, 0);
  joint.servo.Send(std::array{0.5F}, 0, joint.state);
  EXPECT_DOUBLE_EQ(joint.Torque(0, 0.25, 2), 20 * 0.25 - 0.5 * 2);
  EXPECT_DOUBLE_EQ(joint.Torque(1, -1, 0), 8);
  EXPECT_DOUBLE_EQ(joint.Torque(2, 0.5, 100), -8);
}

TEST(Servo, SharesItsLimitWithTheCompensationOfGravity) {
  policy::JointSpec joint{.kp = 100, .torque_limit = 8};
  joint.compensates_gravity = true;
  StateLayout layout;
  const Servo servo({joint}, kTimestep, kSubsteps, 0, layout);
  std::vector<std::byte> state(layout.bytes());
  servo.SetNominal(state);
  servo.Reset(state);
  servo.GravityTorques(state)[0] = 3;
  for (const auto& [position, motor_torque] : {std::pair{-1.0, 8.0}, {1.0, -8.0}}) {
    double torque = 0;
    servo.Torques(state, 0, std::array{position}, std::array{0.0}, {&torque, 1});
    EXPECT_DOUBLE_EQ(torque + 3, motor_torque);
  }
}

// With kp 1 and the joint at rest, the impulse so far is the integral of the delayed targets.
TEST(Servo, LatencyShiftsTheTargetsByExactlyThatTime) {
  constexpr double kPeriod = kTimestep * kSubsteps;
  Random random(1);
  for (const double latency : {0.0, 0.0004, 0.005, 0.0137, 0.02, 0.0201, 0.047, 0.06}) {
    for (const double capacity : {latency, 0.06}) {
      OneServo joint(1, 0, 100, capacity);

      std::vector<float> targets;
      double impulse = 0;
      for (int step = 0; step < 32; ++step) {
        if (step % kSubsteps == 0) {
          targets.push_back(static_cast<float>(random.Uniform(-1, 1)));
          joint.servo.Send({&targets.back(), 1}, latency, joint.state);
        }
        impulse += joint.Torque(step % kSubsteps) * kTimestep;
        double expected = 0;
        for (int k = 0; k < std::ssize(targets); ++k) {
          expected += targets[k] *
                      std::clamp((step + 1) * kTimestep - (k * kPeriod + latency), 0.0, kPeriod);
        }
        ASSERT_NEAR(impulse, expected, 1e-12) << "latency " << latency << ", step " << step;
      }
    }
  }
}

}  // namespace
}  // namespace landfall::sim
