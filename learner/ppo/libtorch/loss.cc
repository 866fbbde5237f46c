#include "learner/ppo/libtorch/loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace landfall::ppo::libtorch {
namespace {

at::Tensor LogProbability(const at::Tensor& mean, const at::Tensor& log_std,
                          const at::Tensor& actions) {
  const at::Tensor standardised = (actions - mean) * (-log_std).exp();
  return -0.5 * (standardised * standardised).sum(1) -
         (log_std + 0.5 * std::log(2 * std::numbers::pi)).sum();
}

// For each row: the weighted loss, and the squared error for the statistics.
std::pair<at::Tensor, at::Tensor> Imitation(const Forward::Result& outputs, const Rows& rows) {
  if (!rows.labels.defined()) return {outputs.output.new_zeros({}), outputs.output.new_zeros({})};
  const int64_t actions = outputs.output.size(1);
  const at::Tensor of_actions = (outputs.output - rows.labels.slice(1, 0, actions)).square().sum(1);
  const at::Tensor all =
      rows.labels.size(1) > actions
          ? of_actions + (outputs.latent - rows.labels.slice(1, actions)).square().sum(1)
          : of_actions;
  return {all * rows.label_weights, of_actions.detach() * rows.label_weights.gt(0)};
}

}  // namespace

Loss ActorsLoss(const Forward::Result& outputs, const at::Tensor& log_std,
                const at::Tensor& proximal_log_std, const Rows& rows, const at::Tensor& weights,
                const Options& options) {
  const auto sum = [&weights](const at::Tensor& terms) { return (terms * weights).sum(); };
  const at::Tensor ratio =
      (LogProbability(outputs.output, log_std, rows.actions) - rows.log_probabilities).exp();
  const at::Tensor clipped_ratio = ratio.clamp(1 - options.clip, 1 + options.clip);
  const at::Tensor surrogate = -(ratio * rows.advantages).minimum(clipped_ratio * rows.advantages);
  const auto [imitation, squared_errors] = Imitation(outputs, rows);
  // The entropy is the sum of the log-std and a constant.
  const at::Tensor total = sum(surrogate + imitation - options.entropy_weight * log_std.sum());

  const c10::NoGradGuard no_grad;
  // KL(from || to) = log(s_to / s_from) + (s_from^2 + (m_from - m_to)^2) / (2 s_to^2) - 1/2
  const at::Tensor widening = log_std - proximal_log_std;
  const at::Tensor kl =
      (widening + 0.5 * (-2 * widening).expm1()).sum() +
      0.5 * ((rows.proximal_means - outputs.output) * (-log_std).exp()).square().sum(1);
  return {total, at::stack({weights.sum(), sum(surrogate), sum(kl), sum(ratio.ne(clipped_ratio)),
                            sum(squared_errors)})};
}

Loss CriticsLoss(const at::Tensor& values, const Rows& rows, const at::Tensor& weights,
                 const Options& options) {
  const at::Tensor own = weights * rows.is_own;
  const at::Tensor change = values - rows.proximal_values;
  const at::Tensor clipped =
      rows.proximal_values + change.clamp(-options.value_clip, options.value_clip);
  const at::Tensor loss =
      (own * (values - rows.values).square().maximum((clipped - rows.values).square())).sum();
  const at::Tensor total = options.value_weight * loss;

  const c10::NoGradGuard no_grad;
  const at::Tensor zero = loss.new_zeros({});
  return {total, at::stack({weights.sum(), loss, (own * change.square()).sum(), zero, zero})};
}

}  // namespace landfall::ppo::libtorch
