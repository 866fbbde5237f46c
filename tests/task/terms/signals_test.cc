// What happens to actions and to sensor readings on their way.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/rig.h"

namespace landfall {
namespace {

using Series = std::vector<double>;

double Mean(const Series& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Of a series whose mean is 0. Over the lags, this is the spectrum's transform.
double Autocovariance(const Series& values, int lag) {
  return std::transform_reduce(values.begin() + lag, values.end(), values.begin(), 0.0) /
         static_cast<double>(values.size() - lag);
}

// How old each reading of the speed is, in ms: under 1/16 N m it grows by 1/8 rad/s a second.
Series AgesMs(const std::string& randomizer, int steps = 1000) {
  Rig rig(Rig::Wheel(), {"observations.actor={joint_pos: null, joint_vel: {}}",
                         "randomizers={" + randomizer + "}"});
  rig.Step(0.0625, 10);
  Series ages;
  for (int step = 0; step < steps; ++step) {
    const double truth = rig.Step(0.0625).joint_velocity[0];
    ages.push_back(8000 * (truth - rig.observation()[0]));
  }
  return ages;
}

// How late each action takes over, in ms, from the impulse that a flipping torque loses.
Series DelaysMs(const std::string& randomizer) {
  Rig rig(Rig::Wheel(), {"randomizers={" + randomizer + "}"});
  double speed = rig.Step(-1, 50).joint_velocity[0];
  Series delays;
  for (int step = 0; step < 1000; ++step) {
    const float torque = step % 2 == 0 ? 1 : -1;
    const double before = std::exchange(speed, rig.Step(torque).joint_velocity[0]);
    delays.push_back((20 - 500 * torque * (speed - before)) / 2);
  }
  return delays;
}

auto Within(double low, double high) {
  return testing::Each(testing::AllOf(testing::Ge(low - 0.01), testing::Le(high + 0.01)));
}

TEST(Links, ALatencyShiftsItsOwnSignalAlone) {
  EXPECT_THAT(AgesMs("latency_ms: {range: 47.3, signals: joint_vel}", 20), Within(47.3, 47.3));
  EXPECT_THAT(AgesMs("latency_ms: {range: 47.3, signals: [joint_pos, action]}", 20), Within(0, 0));
  EXPECT_THAT(DelaysMs("latency_ms: {range: 7.3}"), Within(7.3, 7.3));
}

TEST(Links, JitterIsUniformOnTopOfTheLatency) {
  const std::string both =
      "latency_ms: {range: 3, signals: '*'}, jitter_ms: {range: 10, signals: '*'}";
  for (const Series& delays : {AgesMs(both), DelaysMs(both)}) {
    EXPECT_THAT(delays, Within(3, 13));
    EXPECT_NEAR(Mean(delays), 8, 0.3);
    EXPECT_NEAR(Autocovariance(delays, 0) - Mean(delays) * Mean(delays), 100.0 / 12, 1);
  }
}

TEST(Links, AnOvertakenMessageIsIgnored) {
  const Series ages = AgesMs("jitter_ms: {range: 100, signals: joint_vel}");
  for (size_t i = 1; i < ages.size(); ++i) ASSERT_LT(ages[i], ages[i - 1] + 20.01);
  Rig rig(Rig::Wheel(), {"randomizers.jitter_ms.range=100"});
  double last = 0;
  for (int step = 0; step < 500; ++step) {
    const double torque = rig.Step(0.01F * static_cast<float>(step)).joint_torque[0];
    ASSERT_GE(torque, std::exchange(last, torque) - 1e-9);
  }
}

TEST(Links, AHistogramIsFollowed) {
  const std::string histogram =
      "latency_histogram_scale: {range: 2, signals: '*', bins: [[1, 30], [4, 0], [6, 10]]}";
  for (const Series& delays : {AgesMs(histogram), DelaysMs(histogram)}) {
    EXPECT_THAT(delays, testing::Each(testing::AnyOf(testing::DoubleNear(2, 0.01),
                                                     testing::DoubleNear(12, 0.01))));
    EXPECT_NEAR(Mean(delays), 4.5, 0.45);
  }
}

TEST(Links, ALostMessageHoldsTheLastOne) {
  EXPECT_NEAR(Mean(AgesMs("packet_loss: {range: 0.2, signals: joint_vel}")), 20 * 0.2 / 0.8, 1.2);
  Rig rig(Rig::Wheel(), {"randomizers.packet_loss.range=0.2"});
  double last = 0;
  int held = 0;
  for (int step = 1; step <= 1000; ++step) {
    const float action = static_cast<float>(step) / 1024;
    const double torque = rig.Step(action).joint_torque[0];
    ASSERT_THAT(torque, testing::AnyOf(action, last));
    held += std::exchange(last, torque) == torque ? 1 : 0;
  }
  EXPECT_NEAR(held, 200, 40);
}

TEST(Links, ASlowSensorHoldsItsValueWithItsNoise) {
  const Series ages = AgesMs("sensor_rate_hz: {range: 10, signals: joint_vel}", 50);
  EXPECT_THAT(ages, Within(0, 100));
  EXPECT_NEAR(std::ranges::max(ages) - std::ranges::min(ages), 80, 0.01);
  Rig rig(Rig::Wheel(), {"sensors.joint_pos.uniform_rad=1",
                         "randomizers.sensor_rate_hz={range: 10, signals: joint_pos}"});
  std::set<float> seen;
  for (int step = 0; step < 50; ++step) {
    rig.Step(0);
    seen.insert(rig.observation()[0]);
  }
  EXPECT_NEAR(static_cast<double>(seen.size()), 10.5, 0.5);
}

// Of a wheel at rest.
Series Readings(const std::string& faults, int steps, int episodes = 1) {
  Rig rig(Rig::Wheel(), {"physics.timestep_ms=20", "sensors.joint_pos={" + faults + "}"});
  Series readings;
  for (int episode = 0; episode < episodes; ++episode) {
    rig.Reset(episode);
    for (int step = 0; step < steps; ++step) {
      rig.Step(0);
      if (episodes == 1 || step + 1 == steps) readings.push_back(rig.observation()[0]);
    }
  }
  return readings;
}

TEST(Sensors, NoiseHasItsSpectrum) {
  const Series white = Readings("gaussian_rad: 2", 20'000);
  const Series correlated = Readings("correlated_rad: 2, correlation_s: 0.1", 20'000);
  for (const int lag : {0, 1, 5, 10, 30}) {
    EXPECT_NEAR(Autocovariance(white, lag), lag == 0 ? 4 : 0, 0.12) << lag;
    EXPECT_NEAR(Autocovariance(correlated, lag), 4 * std::exp(-lag / 5.0), 0.25) << lag;
  }
}

TEST(Sensors, ABiasLastsAndADriftGrowsWithTheRootOfTime) {
  const Series one_episode = Readings("bias_rad: 3", 20);
  EXPECT_THAT(one_episode, testing::Each(one_episode[0]));
  EXPECT_NEAR(Autocovariance(Readings("bias_rad: 3", 1, 2000), 0), 3, 0.2);
  EXPECT_NEAR(Autocovariance(Readings("drift_rad: 2", 25, 1000), 0), 4 * 0.5, 0.3);
}

TEST(Sensors, ScaleResolutionAndDropout) {
  const auto reading_of = [](const std::string& faults) {
    return Rig(Rig::Wheel(), {"robot.default_pose=2.03", "sensors.joint_pos={" + faults + "}"});
  };
  EXPECT_NEAR(reading_of("resolution_rad: 0.25").observation()[0], -0.03, 1e-6);
  Rig scaled = reading_of("scale_error: 0.1");
  Rig patchy = reading_of("dropout: 0.3");
  Series errors;
  Series losses;
  for (int episode = 0; episode < 1000; ++episode) {
    scaled.Reset(episode);
    errors.push_back(scaled.observation()[0] / 2.03);
    patchy.Reset(episode);
    losses.push_back(patchy.observation()[0] / -2.03);
  }
  EXPECT_NEAR(std::ranges::max(errors), 0.1, 0.002);
  EXPECT_NEAR(std::ranges::min(errors), -0.1, 0.002);
  EXPECT_NEAR(Mean(losses), 0.3, 0.05);
}

TEST(Sensors, AMisalignedImuTurnsGravityAndTheGyroAlike) {
  Rig rig(Rig::Wheel(), {"observations.actor={joint_pos: null, gravity: {}, base_ang_vel: {}}",
                         "randomizers.imu_misalignment_rad.range=0.1"});
  double largest_tilt = 0;
  for (int episode = 0; episode < 50; ++episode) {
    rig.Reset(episode);
    const double speed = rig.Step(1, 10).base_angular_velocity[2];
    const std::span<const float> seen = rig.observation();
    // It spins about the vertical.
    for (int axis = 0; axis < 3; ++axis) ASSERT_NEAR(seen[3 + axis], -speed * seen[axis], 1e-6);
    largest_tilt = std::max<double>(largest_tilt, std::asin(std::hypot(seen[0], seen[1])));
  }
  EXPECT_NEAR(largest_tilt, 0.1, 0.001);
}

TEST(Observations, SinesAndCosinesFollowAJointThroughWholeTurns) {
  Rig rig(Rig::Wheel(), {"observations.actor={joint_pos: null, joint_sin_cos: {}}"});
  const double angle = rig.Step(10, 50).joint_position[0];
  EXPECT_NEAR(angle, 10, 0.02);
  EXPECT_THAT(rig.observation(),
              testing::Pointwise(testing::FloatNear(1e-5), {std::sin(angle), std::cos(angle)}));
}

}  // namespace
}  // namespace landfall
