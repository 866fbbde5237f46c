#include "learner/ppo/libtorch/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace landfall::ppo::libtorch {
namespace {

double HalfLogTwoPi() { return 0.5 * std::log(2 * std::numbers::pi); }

// KL(from || to) = log(s_to / s_from) + (s_from^2 + (m_from - m_to)^2) / (2 s_to^2) - 1/2
at::Tensor SumOfKl(const OutputTensors& from, const OutputTensors& to) {
  const at::Tensor widening = to.log_std - from.log_std;
  const at::Tensor from_width = (widening + 0.5 * (-2 * widening).expm1()).sum();
  const at::Tensor from_mean = ((from.mean - to.mean) * (-to.log_std).exp()).square().sum();
  return from_width * to.mean.size(0) + 0.5 * from_mean;
}

at::Tensor LogProbability(const at::Tensor& mean, const at::Tensor& log_std,
                          const at::Tensor& actions) {
  const at::Tensor standardised = (actions - mean) * (-log_std).exp();
  return -0.5 * (standardised * standardised).sum(1) - (log_std + HalfLogTwoPi()).sum();
}

struct PolicyLoss {
  at::Tensor loss;
  at::Tensor kl;
  at::Tensor clipped;
};

PolicyLoss Surrogate(const OutputTensors& outputs, const TargetTensors& targets,
                     const Options& options) {
  const at::Tensor ratio =
      (LogProbability(outputs.mean, outputs.log_std, targets.actions) - targets.log_probability)
          .exp();
  const at::Tensor clipped_ratio = ratio.clamp(1 - options.clip, 1 + options.clip);
  const at::Tensor& advantage = targets.advantage;
  const at::Tensor loss = -(ratio * advantage).minimum(clipped_ratio * advantage).sum();
  const c10::NoGradGuard no_grad;
  return {loss, SumOfKl(targets.proximal, outputs), ratio.ne(clipped_ratio).sum(at::kFloat)};
}

// The weighted loss, and the sum for the statistics.
std::pair<at::Tensor, at::Tensor> Imitation(const OutputTensors& outputs,
                                            const TargetTensors& targets) {
  if (!targets.labels.defined()) return {outputs.mean.new_zeros({}), outputs.mean.new_zeros({})};
  const int64_t actions = outputs.mean.size(1);
  const at::Tensor of_actions =
      (outputs.mean - targets.labels.slice(1, 0, actions)).square().sum(1);
  const at::Tensor all =
      outputs.estimates.defined()
          ? of_actions + (outputs.estimates - targets.labels.slice(1, actions)).square().sum(1)
          : of_actions;
  return {(all * targets.label_weight).sum(),
          (of_actions.detach() * targets.label_weight.gt(0)).sum()};
}

}  // namespace

Loss ComputeLoss(const OutputTensors& outputs, const TargetTensors& targets,
                 const Options& options) {
  const PolicyLoss policy = Surrogate(outputs, targets, options);
  const auto [imitation, squared_errors] = Imitation(outputs, targets);
  const at::Tensor& before = targets.proximal.value;
  const at::Tensor clipped_value =
      before + (outputs.value - before).clamp(-options.value_clip, options.value_clip);
  const at::Tensor values =
      (outputs.value - targets.value).square().maximum((clipped_value - targets.value).square());
  const at::Tensor value = (targets.is_own.defined() ? values * targets.is_own : values).sum();

  const at::Tensor entropy = (outputs.log_std + (0.5 + HalfLogTwoPi())).sum() * before.size(0);
  const at::Tensor total =
      policy.loss + imitation + options.value_weight * value - options.entropy_weight * entropy;

  const c10::NoGradGuard no_grad;
  return {total, at::stack({policy.loss, value, policy.kl, policy.clipped, squared_errors})};
}

}  // namespace landfall::ppo::libtorch
