#include "transfer/replay/replay.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "sim/model/geometry.h"
#include "task/terms/clearance.h"

namespace landfall::transfer {
namespace {

// The prior standard deviations of a window's initial state, in rad, m, rad/s or m/s.
constexpr double kPositionDeviation = 0.02;
constexpr double kVelocityDeviation = 1;
constexpr double kTiltDeviation = 0.04;
constexpr double kHeightDeviation = 0.01;
constexpr double kSpeedDeviation = 0.25;
constexpr double kSpinDeviation = 0.3;
constexpr size_t kBaseCorrections = 9;
constexpr double kPlaceDeviation = 0.002;
constexpr double kYawDeviation = 0.02;
constexpr size_t kObjectCorrections = 3;

// Sets the base's height and linear velocity, which no onboard sensor measures. The robot is
// assumed to stand on its lowest point, with no slip at the feet that are near the ground.
void PlaceOnGround(sim::MutablePhysics& physics) {
  const mjModel& model = physics.model;
  mjData& data = physics.data;
  const sim::Robot& robot = physics.robot;
  double* height = &data.qpos[robot.base_position_index + 2];
  if (robot.feet.empty()) {
    *height = 1000;
    return;
  }
  mj_kinematics(&model, &data);
  mj_comPos(&model, &data);
  mj_comVel(&model, &data);
  double lowest = std::numeric_limits<double>::infinity();
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (robot.owns_geom[geom] && sim::Collides(model, geom))
      lowest = std::min(lowest, physics.ground.Clearance(geom));
  }
  if (std::isfinite(lowest)) *height -= lowest + 0.002;
  std::array<double, 3> slip{};
  double total = 1e-9;
  for (const sim::Foot& foot : robot.feet) {
    for (const int geom : foot.geoms) {
      const double weight = std::exp((lowest - physics.ground.Clearance(geom)) / kHeightDeviation);
      std::array<mjtNum, 6> twist{};
      mj_objectVelocity(&model, &data, mjOBJ_GEOM, geom, twist.data(), /*flg_local=*/0);
      mju_addToScl3(slip.data(), &twist[3], weight);
      total += weight;
    }
  }
  mju_scl3(&data.qvel[robot.base_velocity_index], slip.data(), -1 / total);
}

// Sets the base's orientation and angular velocity so that the IMU reads as logged, at the joints'
// current state.
void Orient(const Window& window, sim::MutablePhysics& physics) {
  const sim::Robot& robot = physics.robot;
  double* quaternion = &physics.data.qpos[robot.base_position_index + 3];
  double* spin = &physics.data.qvel[robot.base_velocity_index + 3];
  std::ranges::copy(window.orientation, quaternion);
  std::ranges::copy(window.spin, spin);
  if (!robot.imu.turn && !robot.imu.is_jointed) return;
  // With the base upright and at rest, the IMU's pose and angular velocity are relative to the
  // base.
  mju_unit4(quaternion);
  mju_zero3(spin);
  mj_kinematics(&physics.model, &physics.data);
  mj_comPos(&physics.model, &physics.data);
  mj_comVel(&physics.model, &physics.data);
  std::array<double, 4> turn = robot.imu.frame.PoseIn(physics.data).quaternion;
  std::array<mjtNum, 6> twist{};
  mj_objectVelocity(&physics.model, &physics.data, robot.imu.frame.type, robot.imu.frame.id,
                    twist.data(), /*flg_local=*/0);
  mju_rotVecQuat(spin, window.spin.data(), turn.data());
  mju_subFrom3(spin, twist.data());
  mju_negQuat(turn.data(), turn.data());
  mju_mulQuat(quaternion, window.orientation.data(), turn.data());
}

void Correct(std::span<const double> by, sim::MutablePhysics& physics) {
  const sim::Robot& robot = physics.robot;
  for (size_t i = 0; i < robot.joints.size(); ++i) {
    physics.data.qpos[robot.position_indices[i]] += kPositionDeviation * by[2 * i];
    physics.data.qvel[robot.velocity_indices[i]] += kVelocityDeviation * by[2 * i + 1];
  }
  if (!robot.floats()) return;
  by = by.last(kBaseCorrections);
  double* pose = &physics.data.qpos[robot.base_position_index];
  double* velocity = &physics.data.qvel[robot.base_velocity_index];
  pose[2] += kHeightDeviation * by[0];
  const std::array<double, 3> tilt = {by[1], by[2], 0};
  mju_quatIntegrate(pose + 3, tilt.data(), kTiltDeviation);
  mju_addToScl3(velocity, &by[3], kSpeedDeviation);
  mju_addToScl3(velocity + 3, &by[6], kSpinDeviation);
}

void Arrange(const Window& window, std::span<const double> correction,
             sim::MutablePhysics& physics) {
  const sim::Robot& robot = physics.robot;
  const size_t joints = robot.joints.size();
  const std::span<const double> offsets = physics.motor(sim::kZeroOffset);
  for (size_t i = 0; i < joints; ++i) {
    physics.data.qpos[robot.position_indices[i]] =
        std::span(window.positions).last(joints)[i] - (offsets.empty() ? 0 : offsets[i]);
    physics.data.qvel[robot.velocity_indices[i]] = std::span(window.velocities).last(joints)[i];
  }
  robot.linkages.Close(physics.model, physics.data);
  if (robot.floats()) {
    Orient(window, physics);
    PlaceOnGround(physics);
  }
  if (correction.empty()) return;
  Correct(correction, physics);
  robot.linkages.Close(physics.model, physics.data);
}

// In MuJoCo's soft contacts a sliding object rises and jams against the finger, so that a fit there
// finds up to 40% too little friction. Bullet's contacts follow Coulomb's law.
sim::EngineKind EngineFor(const ReplayModel& replay_model) {
  return replay_model.objects.empty() ? sim::EngineKind::kMujoco : sim::EngineKind::kBullet;
}

// Sets each tracked object down at its logged pose.
void PlaceObjects(const ReplayModel& replay_model, const Window& window,
                  std::span<const double> correction, sim::MutablePhysics& physics) {
  for (int i = 0; i < replay_model.objects.size(); ++i) {
    const int joint = replay_model.JointOf(i);
    double* pose = &physics.data.qpos[physics.model.jnt_qposadr[joint]];
    std::ranges::copy(window.object_poses[i], pose);
    if (!correction.empty()) {
      const double* by = &correction[kObjectCorrections * i];
      mju_addToScl(pose, by, kPlaceDeviation, 2);
      const std::array turn = {1.0, 0.0, 0.0, kYawDeviation * by[2] / 2};
      mju_mulQuat(pose + 3, turn.data(), pose + 3);
    }
    const int body = physics.model.jnt_bodyid[joint];
    task::Lift(body, task::ClearanceOf(body, physics), 0, physics);
  }
}

}  // namespace

Replayer::Replayer(const ReplayModel& replay_model)
    : replay_model_(replay_model),
      slots_(replay_model.task->world, layout_),
      simulator_(replay_model.task->world, slots_, EngineFor(replay_model)),
      state_(layout_.bytes()),
      torques_(replay_model.robot().Outputs().size()) {
  const sim::MutablePhysics physics = simulator_.physics();
  for (int i = 0; i < replay_model.objects.size(); ++i)
    object_poses_.push_back(&physics.data.qpos[physics.model.jnt_qposadr[replay_model.JointOf(i)]]);
}

size_t Replayer::CorrectionSize(const ReplayModel& replay_model) {
  if (!replay_model.objects.empty()) return kObjectCorrections * replay_model.objects.size();
  return 2 * replay_model.robot().joints.size() +
         (replay_model.robot().floats() ? kBaseCorrections : 0);
}

void Replayer::Start(const Window& window, std::span<const double> values,
                     std::span<const double> correction) {
  std::ranges::fill(state_, std::byte{0});
  const auto randomize = [&](sim::MutablePhysics& physics) {
    const Recording& log = *window.recording;
    for (size_t i = 0; i < std::min(log.kp.size(), log.kd.size()); ++i) {
      if (!std::isnan(log.kp[i])) physics.servo().kp[i] = log.kp[i];
      if (!std::isnan(log.kd[i])) physics.servo().kd[i] = log.kd[i];
    }
    for (size_t i = 0; i < values.size(); ++i) {
      task::Draw draw(Random(0), {values[i], values[i]}, {});
      if (!std::isnan(values[i])) replay_model_.task->randomizers[i].term.apply(draw, physics);
    }
  };
  simulator_.Reset(0, state_, randomize, [&](sim::MutablePhysics& physics) {
    Arrange(window, correction.first(replay_model_.objects.empty() ? correction.size() : 0),
            physics);
    PlaceObjects(replay_model_, window, correction, physics);
  });
}

void Replayer::RunLead(const Window& window, const std::function<void(int)>& after_step) {
  const size_t joints = replay_model_.robot().joints.size();
  const size_t outputs = torques_.size();
  slots_.servo.Start(std::span(window.positions).first(joints), /*holds=*/true, state_);
  for (int step = 0; step < window.lead_steps; ++step) {
    const auto velocities = std::span(window.velocities).subspan(step * joints, joints);
    slots_.servo.Send(std::span(window.targets).subspan(step * outputs, outputs),
                      slots_.channels(state_)[0].latency_s, state_);
    const auto positions = std::span(window.positions).subspan(step * joints, joints);
    slots_.servo.Torques(state_, 0, positions, velocities, torques_);
    slots_.Deliver(state_, slots_.MotorStepOf(state_, positions, velocities, torques_));
    if (after_step) after_step(step);
  }
}

void Replayer::Lead(
    const Window& window, std::span<const double> values,
    const std::function<void(int, std::span<const double>, sim::MutablePhysics&)>& visit) {
  Start(window, values, {});
  sim::MutablePhysics physics = simulator_.physics();
  RunLead(window, [&](int step) { visit(step, torques_, physics); });
}

bool Replayer::Step(const Window& window, int step) {
  const size_t outputs = torques_.size();
  const auto targets =
      std::span(window.targets).subspan((window.lead_steps + step) * outputs, outputs);
  simulator_.Begin(0, state_, targets, sim::TargetSource::kSafetyLayer, Random(0));
  simulator_.Advance([](sim::State /*state*/) {});
  return simulator_.Finish(0);
}

void Replayer::Trace(const Window& window, std::span<const double> values,
                     const std::function<void(const mjData&)>& visit) {
  Start(window, values, {});
  visit(simulator_.physics().data);
  RunLead(window, nullptr);
  for (int step = 0; step < window.steps && Step(window, step); ++step)
    visit(simulator_.physics().data);
}

void Replayer::Read(std::span<const Channel> channels, std::vector<double>& out) const {
  const sim::Readings& readings = simulator_.readings();
  std::array<double, 9> axes{};
  mju_quat2Mat(axes.data(), readings.imu_quaternion.data());
  const sim::Vector3 gravity = {-axes[6], -axes[7], -axes[8]};
  const std::array by_kind = {readings.encoder_position.data(), readings.joint_velocity.data(),
                              readings.joint_torque.data(), readings.imu_angular_velocity.data(),
                              gravity.data()};
  out.resize(channels.size());
  for (size_t i = 0; i < channels.size(); ++i) {
    const auto& [kind, index, label] = channels[i];
    out[i] =
        kind < Channel::Kind::kObjectPosition
            ? by_kind[static_cast<size_t>(kind)][index]
            : ObjectChannel(std::span<const double, 7>(object_poses_[index / kObjectChannels], 7),
                            index % kObjectChannels);
  }
}

bool Replayer::Replay(const Window& window, std::span<const Channel> channels,
                      std::span<const double> values, std::span<const double> correction,
                      std::span<double> predicted) {
  Start(window, values, correction);
  RunLead(window, nullptr);
  Read(channels, after_);
  size_t sample = 0;
  for (int step = 0; sample < window.samples(); ++step) {
    if (!Step(window, step)) return false;
    std::swap(before_, after_);
    Read(channels, after_);
    for (; sample < window.samples() && window.sample_steps[sample] < step + 1; ++sample) {
      for (size_t i = 0; i < channels.size(); ++i) {
        const size_t at = sample * channels.size() + i;
        // A torque is read after the step in which it acts, so the first step has none to compare.
        const bool is_unknown = step == 0 && channels[i].kind == Channel::Kind::kJointTorque;
        predicted[at] = is_unknown
                            ? window.measured[at]
                            : std::lerp(before_[i], after_[i], window.sample_steps[sample] - step);
      }
    }
  }
  return true;
}

Replayers::Replayers(const ReplayModel& replay_model, int threads) : pool_(threads - 1) {
  for (int i = 0; i < threads; ++i) replayers_.push_back(std::make_unique<Replayer>(replay_model));
}

void Replayers::ForEach(size_t count, const std::function<void(size_t, Replayer&)>& job) {
  std::atomic<size_t> next = 0;
  pool_.ParallelFor(static_cast<int>(replayers_.size()), [&](int thread) {
    for (size_t i = next++; i < count; i = next++) job(i, *replayers_[thread]);
  });
}

std::vector<std::vector<double>> Replayers::Predict(const Evidence& evidence,
                                                    std::span<const double> values) {
  std::vector<std::vector<double>> predicted(evidence.windows.size());
  ForEach(predicted.size(), [&](size_t i, Replayer& replayer) {
    predicted[i].assign(evidence.windows[i].measured.size(),
                        std::numeric_limits<double>::infinity());
    replayer.Replay(evidence.windows[i], evidence.channels, values, {}, predicted[i]);
  });
  return predicted;
}

std::vector<double> MeanSquareErrors(const Evidence& evidence,
                                     const std::vector<std::vector<double>>& predicted) {
  std::vector<task::Tally> tallies(evidence.channels.size());
  for (size_t window = 0; window < predicted.size(); ++window) {
    const std::vector<double>& measured = evidence.windows[window].measured;
    for (size_t i = 0; i < measured.size(); ++i) {
      if (!std::isnan(measured[i]))
        tallies[i % tallies.size()].Add(std::pow(predicted[window][i] - measured[i], 2));
    }
  }
  std::vector<double> errors(tallies.size());
  std::ranges::transform(tallies, errors.begin(),
                         [](task::Tally one) { return one.sum / one.count; });
  return errors;
}

}  // namespace landfall::transfer
