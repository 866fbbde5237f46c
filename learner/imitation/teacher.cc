#include "learner/imitation/teacher.h"

#include <algorithm>
#include <utility>

namespace landfall::learner {
namespace {

// The encoder of the latent alone, which reads the teacher's last inputs.
policy::NetworkWeights LatentOf(const policy::NetworkWeights& teacher) {
  const auto last = [&teacher](const std::vector<float>& values) {
    return std::vector(values.end() - teacher.encoding.trailing, values.end());
  };
  return {last(teacher.input_mean), last(teacher.input_scale), teacher.input_clip,
          teacher.encoder_layers};
}

}  // namespace

Teacher::Teacher(proto::LearnerState stored, const policy::Policy& policy)
    : stored_(std::move(stored)),
      network_(policy.actor),
      latent_(LatentOf(policy.actor)),
      action_clip_(policy.controller.action_clip) {}

void Teacher::Label(const ppo::Shapes& student, const ppo::Executor& executor,
                    ppo::Batch& batch) const {
  constexpr int64_t kRows = 256;
  const int64_t count = std::ssize(batch.rewards);
  const int64_t actions = student.actions;
  const int64_t estimates = student.estimates;
  batch.labels.resize(count * (actions + estimates));
  executor.parallel_for(static_cast<int>((count + kRows - 1) / kRows), [&](int part) {
    const int64_t first = part * kRows;
    const auto rows = static_cast<int>(std::min(kRows, count - first));
    const auto run = [&](const policy::Network& network) {
      std::vector<float> scratch(network.ScratchSize(rows));
      std::vector<float> outputs(static_cast<size_t>(rows) * network.output_size());
      network.Forward(std::span(batch.observations)
                          .subspan((first + 1) * student.observations - network.input_size()),
                      rows, student.observations, scratch, outputs);
      return outputs;
    };
    std::vector<float> wanted = run(network_);
    // How far beyond the clip a teacher asks makes no difference to the robot.
    for (float& value : wanted) value = std::clamp(value, -2 * action_clip_, 2 * action_clip_);
    const std::vector<float> latents = run(latent_);
    float* out = &batch.labels[first * (actions + estimates)];
    for (int64_t row = 0; row < rows; ++row) {
      out = std::copy_n(wanted.begin() + row * actions, actions, out);
      out = std::copy_n(latents.begin() + row * estimates, estimates, out);
    }
  });
}

}  // namespace landfall::learner
