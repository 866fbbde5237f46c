#include "transfer/identify/network_fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "absl/status/status_macros.h"
#include "transfer/identify/estimates.h"
#include "transfer/identify/regression.h"

namespace landfall::transfer {
namespace {

using sim::TorqueCorrection;
using Weights = std::array<double, TorqueCorrection::kWeights>;

constexpr double kTapMs = 10;

// For each joint, the torque that the model lacks in this `step` of the window's lead. It comes
// from the measured torque if the log has one, and otherwise from the measured acceleration.
std::vector<double> MissingTorques(const ReplayModel& replay_model, const Window& window, int step,
                                   std::span<const double> torques, sim::MutablePhysics& physics) {
  const sim::Robot& robot = replay_model.robot();
  const size_t joints = robot.joints.size();
  mjData& data = physics.data;
  for (size_t i = 0; i < joints; ++i) {
    data.qpos[robot.position_indices[i]] = window.positions[step * joints + i];
    data.qvel[robot.velocity_indices[i]] = window.velocities[step * joints + i];
    data.qfrc_applied[robot.velocity_indices[i]] = torques[i];
  }
  mj_forward(&physics.model, &data);
  std::vector<double> accelerations(physics.model.nv);
  for (size_t i = 0; i < joints; ++i) {
    const double change =
        window.velocities[(step + 1) * joints + i] - window.velocities[step * joints + i];
    accelerations[robot.velocity_indices[i]] =
        change / replay_model.timestep_s() - data.qacc[robot.velocity_indices[i]];
  }
  std::vector<double> by_dof(accelerations.size());
  mj_mulM(&physics.model, &data, by_dof.data(), accelerations.data());
  const Series& measured = window.recording->Get(kTorque);
  const double after_s =
      window.start_s + (step + 1 - window.lead_steps) * replay_model.timestep_s();
  std::vector<double> missing(joints);
  for (size_t i = 0; i < joints; ++i) {
    const int dof = robot.velocity_indices[i];
    missing[i] = measured.empty()
                     ? by_dof[dof]
                     : measured.Between(after_s, i) - torques[i] - data.qfrc_gravcomp[dof];
  }
  return missing;
}

// Returns the training examples of each joint.
std::vector<std::vector<TorqueExample>> Examples(const ReplayModel& replay_model,
                                                 const Evidence& evidence,
                                                 std::span<const double> values) {
  const size_t joints = replay_model.robot().joints.size();
  const int tap =
      std::max(1, static_cast<int>(std::lround(kTapMs / 1000 / replay_model.timestep_s())));
  std::vector<std::vector<TorqueExample>> examples(joints);
  Replayer replayer(replay_model);
  for (const Window& window : evidence.windows) {
    const double end_s = window.start_s + window.steps * replay_model.timestep_s();
    const Window all_lead =
        MakeWindow(replay_model, *window.recording, {}, {end_s, end_s}, window.steps);
    std::vector<double> history;
    replayer.Lead(
        all_lead, values,
        [&](int step, std::span<const double> torques, sim::MutablePhysics& physics) {
          history.insert(history.end(), torques.begin(),
                         torques.begin() + static_cast<ptrdiff_t>(joints));
          if (step < std::max(window.lead_steps, 2 * tap)) return;
          const std::vector<double> missing =
              MissingTorques(replay_model, all_lead, step, torques, physics);
          for (size_t i = 0; i < joints; ++i) {
            if (!std::isfinite(missing[i])) continue;
            TorqueExample& example = examples[i].emplace_back(TorqueExample{.torque = missing[i]});
            for (size_t k = 0; k < TorqueCorrection::kTaps; ++k) {
              example.inputs[2 * k] = history[(step - k * tap) * joints + i];
              example.inputs[2 * k + 1] = all_lead.velocities[(step - k * tap) * joints + i];
            }
          }
        });
  }
  return examples;
}

proto::ActuatorNetwork NetworkOf(const ReplayModel& replay_model,
                                 const std::vector<Weights>& weights,
                                 const std::vector<double>& gains) {
  proto::ActuatorNetwork network;
  network.set_tap_ms(kTapMs);
  proto::Value::Mapping& by_joint = *network.mutable_weights()->mutable_mapping();
  for (size_t joint = 0; joint < weights.size(); ++joint) {
    if (gains[joint] == 0) continue;
    proto::Entry& entry = *by_joint.add_entries();
    entry.set_name(replay_model.robot().joints[joint].name);
    for (size_t i = 0; i < weights[joint].size(); ++i) {
      const bool is_output =
          (i + 1) % TorqueCorrection::kUnitWeights == 0 || i + 1 == weights[joint].size();
      entry.mutable_value()->mutable_list()->add_items()->set_number(
          Rounded(weights[joint][i] * (is_output ? gains[joint] : 1)));
    }
  }
  return network;
}

}  // namespace

absl::StatusOr<ReplayModel> WithNetwork(const ReplayModel& replay_model,
                                        const proto::ActuatorNetwork& network) {
  proto::Bundle bundle = replay_model.task->bundle;
  *bundle.mutable_experiment()->mutable_robot()->mutable_actuator_network() = network;
  ABSL_ASSIGN_OR_RETURN(auto task, task::CompileTask(std::move(bundle)));
  return ReplayModel{replay_model.unknowns, std::move(task)};
}

absl::StatusOr<FittedNetwork> FitActuatorNetwork(const ReplayModel& replay_model,
                                                 const Evidence& evidence, const Evidence& whole,
                                                 std::span<const double> values,
                                                 const ExecutionOptions& execution) {
  execution.show(0, "fitting the actuator network");
  const std::vector<std::vector<TorqueExample>> examples = Examples(replay_model, evidence, values);
  std::vector<Weights> weights(examples.size());
  ThreadPool(execution.threads - 1).ParallelFor(static_cast<int>(weights.size()), [&](int joint) {
    if (!examples[joint].empty()) weights[joint] = Regress(examples[joint]);
  });
  std::vector<double> gains(weights.size(), 1);
  if (!evidence.windows.front().recording->Get(kTorque).empty())
    return FittedNetwork{NetworkOf(replay_model, weights, gains), true};

  // A fit to accelerations need not improve the simulation, so each joint's correction is tried at
  // several gains.
  std::vector<double> least(weights.size(), std::numeric_limits<double>::infinity());
  std::ranges::fill(gains, 0);
  for (const double gain : {0.0, 0.25, 0.5, 1.0}) {
    ABSL_ASSIGN_OR_RETURN(const ReplayModel tried,
                          WithNetwork(replay_model, NetworkOf(replay_model, weights,
                                                              std::vector(gains.size(), gain))));
    const std::vector<double> errors =
        MeanSquareErrors(whole, Replayers(tried, execution.threads).Predict(whole, values));
    for (size_t i = 0; i < errors.size(); ++i) {
      const Channel& channel = whole.channels[i];
      if (channel.kind != Channel::Kind::kJointPosition || errors[i] >= least[channel.index])
        continue;
      least[channel.index] = errors[i];
      gains[channel.index] = gain;
    }
  }
  return FittedNetwork{NetworkOf(replay_model, weights, gains), false};
}

}  // namespace landfall::transfer
