#include "learner/imitation/teacher.h"

#include <algorithm>
#include <utility>

namespace landfall::learner {

Teacher::Teacher(proto::LearnerState stored, const policy::Policy& policy)
    : stored_(std::move(stored)),
      network_(policy.actor),
      action_clip_(policy.controller.action_clip) {}

void Teacher::Label(const ppo::Shapes& student, ppo::Batch& batch) const {
  constexpr int64_t kRows = 256;
  const int64_t count = std::ssize(batch.rewards);
  const int64_t actions = student.actions();
  const int64_t estimates = student.latent_size();
  batch.labels.resize(count * (actions + estimates));
  for (int64_t first = 0; first < count; first += kRows) {
    const auto rows = static_cast<int>(std::min(kRows, count - first));
    std::vector<float> scratch(network_.ScratchSize(rows));
    std::vector<float> wanted(rows * actions);
    std::vector<float> latents(rows * estimates);
    network_.Forward(std::span(batch.observations).subspan(first * student.observations), rows,
                     student.observations, scratch, wanted, {}, latents);
    // How far beyond the clip a teacher asks makes no difference to the robot.
    for (float& value : wanted) value = std::clamp(value, -2 * action_clip_, 2 * action_clip_);
    float* out = &batch.labels[first * (actions + estimates)];
    for (int64_t row = 0; row < rows; ++row) {
      out = std::copy_n(wanted.begin() + row * actions, actions, out);
      out = std::copy_n(latents.begin() + row * estimates, estimates, out);
    }
  }
}

}  // namespace landfall::learner
