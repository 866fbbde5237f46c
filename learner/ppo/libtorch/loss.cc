#include "learner/ppo/libtorch/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <numbers>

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

PolicyLoss Imitation(const OutputTensors& outputs, const TargetTensors& targets) {
  const at::Tensor zero = targets.labels.new_zeros({});
  return {(outputs.mean - targets.labels).square().sum(), zero, zero};
}

}  // namespace

Loss ComputeLoss(const OutputTensors& outputs, const TargetTensors& targets,
                 const Options& options) {
  const PolicyLoss policy =
      targets.labels.defined() ? Imitation(outputs, targets) : Surrogate(outputs, targets, options);
  const at::Tensor& before = targets.proximal.value;
  const at::Tensor clipped_value =
      before + (outputs.value - before).clamp(-options.value_clip, options.value_clip);
  const at::Tensor value = (outputs.value - targets.value)
                               .square()
                               .maximum((clipped_value - targets.value).square())
                               .sum();

  const at::Tensor entropy = (outputs.log_std + (0.5 + HalfLogTwoPi())).sum() * before.size(0);
  const at::Tensor total =
      policy.loss + options.value_weight * value - options.entropy_weight * entropy;

  const c10::NoGradGuard no_grad;
  return {total, at::stack({policy.loss, value, policy.kl, policy.clipped})};
}

}  // namespace landfall::ppo::libtorch
