#include "learner/ppo/model.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>
#include <mutex>

#include "learner/ppo/libtorch/loss.h"

namespace landfall::ppo::libtorch {
namespace {

// LibTorch's own threads would split sums in another way on each machine, and spin while idle.
void UseOneThread() {
  static std::once_flag once;
  std::call_once(once, [] { at::set_num_threads(1); });
  at::internal::lazy_init_num_threads();
}

std::vector<float> ToVector(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU).contiguous();
  return {host.const_data_ptr<float>(), host.const_data_ptr<float>() + host.numel()};
}

// Each layer's weight and then its bias, with ELU between the layers.
at::Tensor RunLayers(std::span<const at::Tensor> parameters, at::Tensor values) {
  for (size_t i = 0; i < parameters.size(); i += 2)
    values = at::linear(i == 0 ? values : at::elu(values), parameters[i], parameters[i + 1]);
  return values;
}

void ClipNorm(const at::Tensor& gradient, double max_norm) {
  gradient.mul_((max_norm / (gradient.norm() + 1e-6)).clamp_max(1));
}

// Within an epoch nothing waits for the device.
class LibTorchModel : public Model {
 public:
  LibTorchModel(const Shapes& shapes, const Options& options, const State& state, at::Device device)
      : shapes_(shapes),
        options_(options),
        layout_(shapes),
        device_(device),
        input_mean_(Upload(state.normalizer.Means())),
        input_scale_(Upload(state.normalizer.Scales())),
        flat_(Upload(state.parameters)),
        first_moments_(Upload(state.first_moments)),
        second_moments_(Upload(state.second_moments)),
        learning_rate_(Upload(std::span(&state.learning_rate, 1))),
        sums_(at::zeros({4}, flat_.options())),
        first_step_(state.optimizer_steps),
        steps_(first_step_) {
    for (const TensorPlace& place : layout_.tensors) {
      parameters_.push_back(
          flat_.narrow(0, place.offset, place.size).view(place.shape).detach().requires_grad_());
    }
  }

  Outputs Evaluate(std::span<const float> observations) override {
    const c10::NoGradGuard no_grad;
    const OutputTensors outputs = Forward(Normalize(observations));
    return {ToVector(outputs.mean), ToVector(outputs.log_std), ToVector(outputs.value)};
  }

  void SetTargets(const Targets& targets) override {
    observations_ = Normalize(targets.observations);
    const Outputs& proximal = targets.proximal;
    targets_ = {.actions = Upload(targets.actions).view({-1, shapes_.actions}),
                .proximal = {Upload(proximal.means).view({-1, shapes_.actions}),
                             Upload(proximal.log_std), Upload(proximal.values)},
                .log_probability = Upload(targets.log_probabilities),
                .advantage = Upload(targets.advantages),
                .value = Upload(targets.values)};
  }

  void RunEpoch(std::span<const int64_t> samples, int64_t minibatches) override {
    const at::Tensor order =
        at::tensor(at::IntArrayRef(samples.data(), samples.size()), at::kLong).to(device_);
    const int64_t count = std::ssize(samples);
    for (int64_t i = 0; i < minibatches; ++i) {
      const at::Tensor rows =
          order.slice(0, count * i / minibatches, count * (i + 1) / minibatches);
      const Loss loss =
          ComputeLoss(Forward(observations_.index_select(0, rows)), TargetsOf(rows), options_);
      std::vector<at::Tensor> gradients =
          torch::autograd::grad({loss.total / rows.size(0)}, parameters_);
      for (at::Tensor& gradient : gradients) gradient = gradient.flatten();
      sums_ += loss.parts;
      if (steps_ > first_step_) Steer(loss.parts[2] / rows.size(0));
      Step(at::cat(gradients));
    }
  }

  LossSums Save(State& state) override {
    state.parameters = ToVector(flat_);
    state.first_moments = ToVector(first_moments_);
    state.second_moments = ToVector(second_moments_);
    state.learning_rate = ToVector(learning_rate_).front();
    state.optimizer_steps = steps_;
    const std::vector<float> sums = ToVector(sums_);
    return {sums[0], sums[1], sums[2], sums[3]};
  }

 private:
  [[nodiscard]] at::Tensor Upload(std::span<const float> values) const {
    return at::tensor(at::ArrayRef(values.data(), values.size()), at::kFloat).to(device_);
  }

  [[nodiscard]] at::Tensor Normalize(std::span<const float> observations) const {
    const int64_t width = shapes_.observations;
    return Upload(observations)
        .view({std::ssize(observations) / width, width})
        .sub_(input_mean_)
        .mul_(input_scale_)
        .clamp_(-Normalizer::kClip, Normalizer::kClip);
  }

  [[nodiscard]] OutputTensors Forward(const at::Tensor& normalized) const {
    const std::span<const at::Tensor> all = parameters_;
    const size_t middle = layout_.log_std_index;
    return {.mean = RunLayers(all.first(middle), normalized.narrow(1, 0, shapes_.actor_inputs)),
            .log_std = all[middle],
            .value = RunLayers(all.subspan(middle + 1), normalized).squeeze(1)};
  }

  [[nodiscard]] TargetTensors TargetsOf(const at::Tensor& rows) const {
    const auto pick = [&rows](const at::Tensor& all) { return all.index_select(0, rows); };
    const OutputTensors& proximal = targets_.proximal;
    return {.actions = pick(targets_.actions),
            .proximal = {pick(proximal.mean), proximal.log_std, pick(proximal.value)},
            .log_probability = pick(targets_.log_probability),
            .advantage = pick(targets_.advantage),
            .value = pick(targets_.value)};
  }

  void Steer(const at::Tensor& kl) {
    if (options_.target_kl == 0) return;
    const at::Tensor& rate = learning_rate_;
    const at::Tensor slower = (rate / kRateFactor).clamp_min(kLeastRate).minimum(rate);
    const at::Tensor faster = (rate * kRateFactor).clamp_max(kMostRate).maximum(rate);
    learning_rate_ = at::where(kl > kKlTolerance * options_.target_kl, slower,
                               at::where(kl < options_.target_kl / kKlTolerance, faster, rate));
  }

  // LibTorch's Adam takes its rate from the host, which would mean waiting for the KL.
  void Step(const at::Tensor& gradient) {
    const TensorPlace& log_std = layout_.tensors[layout_.log_std_index];
    const int64_t critic_start = log_std.offset + log_std.size;
    ClipNorm(gradient.slice(0, 0, critic_start), options_.max_gradient_norm);
    ClipNorm(gradient.slice(0, critic_start), options_.max_gradient_norm);

    const auto step = static_cast<double>(++steps_);
    first_moments_.lerp_(gradient, 1 - kAdamBeta1);
    second_moments_.mul_(kAdamBeta2).addcmul_(gradient, gradient, 1 - kAdamBeta2);
    const at::Tensor denominator =
        (second_moments_ / (1 - std::pow(kAdamBeta2, step))).sqrt_().add_(kAdamEpsilon);
    flat_.addcdiv_(first_moments_ * learning_rate_, denominator,
                   -1 / (1 - std::pow(kAdamBeta1, step)));
    flat_.narrow(0, log_std.offset, log_std.size)
        .clamp_(std::log(options_.min_std), std::log(options_.max_std));
  }

  const Shapes& shapes_;
  const Options& options_;
  Layout layout_;
  at::Device device_;
  at::Tensor input_mean_;
  at::Tensor input_scale_;
  at::Tensor flat_;
  // They share the memory of `flat_`.
  std::vector<at::Tensor> parameters_;
  at::Tensor first_moments_;
  at::Tensor second_moments_;
  at::Tensor learning_rate_;
  at::Tensor sums_;
  int64_t first_step_;
  int64_t steps_;
  at::Tensor observations_;
  TargetTensors targets_;
};

}  // namespace
}  // namespace landfall::ppo::libtorch

namespace landfall::ppo {

bool CudaIsAvailable() { return at::detail::getCUDAHooks().hasCUDA(); }

std::unique_ptr<Model> MakeLibTorchModel(const Shapes& shapes, const Options& options,
                                         const State& state, const Executor& executor) {
  libtorch::UseOneThread();
  return std::make_unique<libtorch::LibTorchModel>(
      shapes, options, state, executor.device == Device::kCuda ? at::kCUDA : at::kCPU);
}

}  // namespace landfall::ppo
