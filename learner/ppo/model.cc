#include "learner/ppo/model.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/where.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>

#include "learner/ppo/mlp.h"

namespace landfall::ppo {
namespace {

void ClipNorm(const at::Tensor& gradient, double max_norm) {
  gradient.mul_((max_norm / (gradient.norm() + 1e-6)).clamp_max(1));
}

}  // namespace

// Copied, not wrapped: MKL's sums depend on alignment, and LibTorch's own is always the same.
at::Tensor ToTensor(std::span<const float> values, at::Device device) {
  const at::Tensor tensor = at::empty({std::ssize(values)}, at::kFloat);
  std::ranges::copy(values, tensor.mutable_data_ptr<float>());
  return tensor.to(device);
}

std::vector<float> ToVector(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU).contiguous();
  return {host.const_data_ptr<float>(), host.const_data_ptr<float>() + host.numel()};
}

Model::Model(const Shapes& shapes, const Options& options, const State& state, at::Device device)
    : shapes_(shapes),
      options_(options),
      layout_(shapes),
      input_mean_(ToTensor(state.normalizer.Means(), device)),
      input_scale_(ToTensor(state.normalizer.Scales(), device)),
      flat_(ToTensor(state.parameters, device)),
      first_moments_(ToTensor(state.first_moments, device)),
      second_moments_(ToTensor(state.second_moments, device)),
      learning_rate_(ToTensor(std::span(&state.learning_rate, 1), device)),
      steps_(state.optimizer_steps) {
  parameters_ = Views(flat_);
}

std::vector<at::Tensor> Model::Views(const at::Tensor& flat) const {
  std::vector<at::Tensor> views;
  views.reserve(layout_.tensors.size());
  for (const TensorPlace& place : layout_.tensors) {
    views.push_back(flat.narrow(0, place.offset, place.size).view(place.shape));
  }
  return views;
}

at::Tensor Model::Normalize(std::span<const float> observations) const {
  const int64_t width = shapes_.observations;
  return ToTensor(observations, flat_.device())
      .view({std::ssize(observations) / width, width})
      .sub_(input_mean_)
      .mul_(input_scale_)
      .clamp_(-Normalizer::kClip, Normalizer::kClip);
}

Outputs Model::Forward(const at::Tensor& normalized) const {
  return {.mean = Mlp(Actor(parameters_)).Forward(ActorInputs(normalized)),
          .log_std = parameters_[layout_.log_std_index].clone(),
          .value = Mlp(Critic(parameters_)).Forward(normalized).squeeze(1)};
}

Gradient Model::Differentiate(const at::Tensor& normalized, const Targets& targets) const {
  Mlp actor(Actor(parameters_));
  Mlp critic(Critic(parameters_));
  const Outputs outputs{.mean = actor.Forward(ActorInputs(normalized)).requires_grad_(),
                        .log_std = parameters_[layout_.log_std_index].clone().requires_grad_(),
                        .value = critic.Forward(normalized).squeeze(1).requires_grad_()};
  const LossSums loss = ComputeLoss(outputs, targets, options_);
  const std::vector<at::Tensor> of_outputs =
      torch::autograd::grad({loss.total}, {outputs.mean, outputs.log_std, outputs.value});

  const at::Tensor flat = at::empty(flat_.sizes(), flat_.options());
  const std::vector<at::Tensor> of_parameters = Views(flat);
  actor.Backward(of_outputs[0], Actor(of_parameters));
  of_parameters[layout_.log_std_index].copy_(of_outputs[1]);
  critic.Backward(of_outputs[2].unsqueeze(1), Critic(of_parameters));
  return {flat, loss.parts};
}

void Model::SteerLearningRate(const at::Tensor& kl) {
  if (options_.target_kl == 0) return;
  const at::Tensor slower = (learning_rate_ / 1.5).clamp_min(1e-5).minimum(learning_rate_);
  const at::Tensor faster = (learning_rate_ * 1.5).clamp_max(1e-2).maximum(learning_rate_);
  learning_rate_ = at::where(kl > 2 * options_.target_kl, slower,
                             at::where(kl < options_.target_kl / 2, faster, learning_rate_));
}

void Model::Step(at::Tensor& gradient) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  constexpr double kEpsilon = 1e-8;
  // Apart, so that the scale of the returns cannot slow the actor down.
  const TensorPlace& log_std = layout_.tensors[layout_.log_std_index];
  const int64_t critic_start = log_std.offset + log_std.size;
  ClipNorm(gradient.slice(0, 0, critic_start), options_.max_gradient_norm);
  ClipNorm(gradient.slice(0, critic_start), options_.max_gradient_norm);

  // LibTorch's Adam takes its rate from the host, which would mean waiting for the KL.
  const auto step = static_cast<double>(++steps_);
  first_moments_.lerp_(gradient, 1 - kBeta1);
  second_moments_.mul_(kBeta2).addcmul_(gradient, gradient, 1 - kBeta2);
  const at::Tensor denominator =
      (second_moments_ / (1 - std::pow(kBeta2, step))).sqrt_().add_(kEpsilon);
  flat_.addcdiv_(first_moments_ * learning_rate_, denominator, -1 / (1 - std::pow(kBeta1, step)));
  flat_.narrow(0, log_std.offset, log_std.size)
      .clamp_(std::log(options_.min_std), std::log(options_.max_std));
}

void Model::Save(State& state) const {
  state.parameters = ToVector(flat_);
  state.first_moments = ToVector(first_moments_);
  state.second_moments = ToVector(second_moments_);
  state.learning_rate = ToVector(learning_rate_).front();
  state.optimizer_steps = steps_;
}

}  // namespace landfall::ppo
