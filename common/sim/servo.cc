#include "common/sim/servo.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace landfall::sim {

Servo::Servo(std::vector<policy::JointSpec> joints, double timestep_s, int substeps,
             double max_latency_s, StateLayout& layout)
    : joints_(std::move(joints)),
      timestep_s_(timestep_s),
      substeps_(substeps),
      depth_(1 + static_cast<int>(std::ceil(max_latency_s / (timestep_s * substeps)))),
      kp_(layout.Add<double>(joints_.size())),
      kd_(layout.Add<double>(joints_.size())),
      latency_s_(layout.Add<double>()),
      targets_(layout.Add<float>(depth_ * joints_.size())) {}

void Servo::Reset(State state) const {
  const ServoSettings settings = Settings(state);
  settings.latency_s = 0;
  for (size_t i = 0; i < joints_.size(); ++i) {
    settings.kp[i] = joints_[i].kp;
    settings.kd[i] = joints_[i].kd;
    for (int age = 0; age < depth_; ++age) {
      targets_(state)[age * joints_.size() + i] = joints_[i].default_position;
    }
  }
}

void Servo::Send(std::span<const float> targets, State state) const {
  const std::span<float> line = targets_(state);
  std::shift_right(line.begin(), line.end(), std::ssize(targets));
  std::ranges::copy(targets, line.begin());
}

void Servo::Torques(State state, int substep, std::span<const double> positions,
                    std::span<const double> velocities, std::span<double> torques) const {
  const ServoSettings settings = Settings(state);
  // In physics steps from the start of this step, the target of age k arrives at
  // `newest - k * substeps`. The older of the two in force is the first to have arrived by 0.
  const double newest = settings.latency_s / timestep_s_ - substep;
  const int older_age = std::clamp(static_cast<int>(std::ceil(newest / substeps_)), 0, depth_ - 1);
  const int newer_age = std::max(older_age - 1, 0);
  const double older_share = std::clamp(newest - newer_age * substeps_, 0.0, 1.0);
  const float* older = &targets_(state)[older_age * joints_.size()];
  const float* newer = &targets_(state)[newer_age * joints_.size()];
  for (size_t i = 0; i < joints_.size(); ++i) {
    const double limit = joints_[i].torque_limit;
    const auto torque = [&](double target) {
      const double wanted =
          settings.kp[i] * (target - positions[i]) - settings.kd[i] * velocities[i];
      return std::clamp(wanted, -limit, limit);
    };
    torques[i] = older_share * torque(older[i]) + (1 - older_share) * torque(newer[i]);
  }
}

}  // namespace landfall::sim
