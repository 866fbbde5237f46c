#include "sim/actuation/servo.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "policy/controller/torque_limit.h"

namespace landfall::sim {

using policy::JointSpec;
using Mode = JointSpec::Mode;

Servo::Servo(std::vector<policy::JointSpec> joints, double timestep_s, int substeps,
             double max_latency_s, StateLayout& layout)
    : joints_(std::move(joints)),
      timestep_s_(timestep_s),
      substeps_(substeps),
      depth_(1 + static_cast<int>(std::ceil(max_latency_s / (timestep_s * substeps)))),
      kp_(layout.AddParameters<double>(joints_.size())),
      kd_(layout.AddParameters<double>(joints_.size())),
      torque_limit_(layout.AddParameters<double>(joints_.size())),
      latencies_(layout.Add<double>(depth_)),
      targets_(layout.Add<float>(depth_ * joints_.size())) {
  const auto if_any = [this](auto needs) {
    return std::ranges::any_of(joints_, needs) ? joints_.size() : 0;
  };
  setpoints_ = layout.Add<policy::Setpoint>(
      if_any([](const JointSpec& joint) { return joint.lookahead_s > 0; }));
  last_torques_ = layout.Add<double>(
      if_any([](const JointSpec& joint) { return std::isfinite(joint.torque_rate_limit); }));
  gravity_ = layout.Add<double>(if_any(&JointSpec::compensates_gravity));
}

void Servo::SetNominal(State state) const {
  const ServoSettings settings = Settings(state);
  for (size_t i = 0; i < joints_.size(); ++i) {
    settings.kp[i] = joints_[i].kp;
    settings.kd[i] = joints_[i].kd;
    settings.torque_limit[i] = joints_[i].torque_limit;
  }
}

void Servo::Reset(State state) const {
  std::ranges::fill(latencies_(state), 0);
  for (size_t i = 0; i < targets_.size(); ++i)
    targets_(state)[i] = joints_[i % joints_.size()].neutral_target();
}

void Servo::Start(std::span<const double> positions, bool holds, State state) const {
  for (size_t i = 0; i < positions.size(); ++i) {
    if (setpoints_.size() > 0) setpoints_(state)[i] = {positions[i], 0, 0};
    if (!holds || joints_[i].mode != Mode::kPosition) continue;
    for (int age = 0; age < depth_; ++age)
      targets_(state)[age * joints_.size() + i] = static_cast<float>(positions[i]);
  }
}

void Servo::Send(std::span<const float> targets, double latency_s, State state) const {
  const std::span<float> line = targets_(state);
  const std::span<double> latencies = latencies_(state);
  // Shifting leaves the newest entry in place, so a lost message repeats the previous one.
  std::shift_right(line.begin(), line.end(), std::ssize(joints_));
  std::shift_right(latencies.begin(), latencies.end(), 1);
  if (targets.empty()) return;
  std::ranges::copy(targets, line.begin());
  latencies[0] = latency_s / timestep_s_;
}

void Servo::LimitSent(std::span<const double> positions, std::span<const double> velocities,
                      State state) const {
  const std::span<float> targets = targets_(state);
  for (size_t i = 0; i < positions.size(); ++i) {
    const JointSpec& joint = joints_[i];
    const float limited =
        policy::WithinTorque(joint, joint.torque_limit, targets[i],
                             static_cast<float>(positions[i]), static_cast<float>(velocities[i]));
    if (limited == targets[i]) continue;
    const auto [lowest, highest] = joint.target_range();
    targets[i] = std::clamp(limited, lowest, highest);
  }
}

void Servo::Torques(State state, int substep, std::span<const double> positions,
                    std::span<const double> velocities, std::span<double> torques) const {
  const ServoSettings settings = Settings(state);
  // Arrivals are in physics steps from the start of this one. The oldest target has always arrived.
  int older_age = 0;
  int newer_age = 0;
  double older_share = 1;
  for (; older_age < depth_ - 1; ++older_age) {
    const double arrival = latencies_(state)[older_age] - substep - older_age * substeps_;
    if (arrival <= 0) break;
    if (arrival < older_share) {
      older_share = arrival;
      newer_age = older_age;
    }
  }
  const float* older = &targets_(state)[older_age * joints_.size()];
  const float* newer = &targets_(state)[newer_age * joints_.size()];
  for (size_t i = 0; i < joints_.size(); ++i) {
    const JointSpec& joint = joints_[i];
    const double gravity = joint.compensates_gravity ? gravity_(state)[i] : 0;
    const auto limited = [limit = settings.torque_limit[i], gravity](double torque) {
      return std::clamp(torque, -limit - gravity, limit - gravity);
    };
    const auto towards = [&](double target) {
      if (joint.mode == Mode::kPosition)
        return limited(settings.kp[i] * (target - positions[i]) - settings.kd[i] * velocities[i]);
      return limited(joint.mode == Mode::kVelocity ? settings.kd[i] * (target - velocities[i])
                                                   : target);
    };
    if (joint.lookahead_s > 0) {
      policy::Setpoint& setpoint = setpoints_(state)[i];
      policy::Interpolate(joint, older_share * older[i] + (1 - older_share) * newer[i], timestep_s_,
                          setpoint);
      torques[i] = limited(settings.kp[i] * (setpoint.position - positions[i]) +
                           settings.kd[i] * (setpoint.velocity - velocities[i]));
    } else {
      torques[i] = older_share * towards(older[i]) + (1 - older_share) * towards(newer[i]);
    }
    if (std::isfinite(joint.torque_rate_limit)) {
      double& last = last_torques_(state)[i];
      const double most = joint.torque_rate_limit * timestep_s_;
      torques[i] = last = std::clamp(torques[i], last - most, last + most);
    }
  }
}

}  // namespace landfall::sim
