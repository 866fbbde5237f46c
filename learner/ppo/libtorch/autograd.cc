#include "learner/ppo/libtorch/autograd.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <c10/core/GradMode.h>
#include <c10/util/accumulate.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <mutex>

namespace landfall::ppo::libtorch {
namespace {

constexpr int64_t kLossFields = sizeof(LossSums) / sizeof(double);

at::Tensor Continues(const Batch& batch) {
  const int64_t own = std::ssize(batch.outcomes);
  at::Tensor continues =
      at::empty({(own + std::ssize(batch.shown_outcomes)) / batch.steps, batch.steps, 1});
  const auto goes_on = [](StepOutcome outcome) {
    return outcome == StepOutcome::kContinued ? 1.0F : 0.0F;
  };
  std::ranges::transform(batch.outcomes, continues.data_ptr<float>(), goes_on);
  std::ranges::transform(batch.shown_outcomes, continues.data_ptr<float>() + own, goes_on);
  return continues;
}

}  // namespace

void UseOneThread() {
  static std::once_flag once;
  std::call_once(once, [] { at::set_num_threads(1); });
  at::internal::lazy_init_num_threads();
}

at::Tensor ViewOf(std::span<const float> values, int64_t width) {
  if (values.empty()) return at::empty({0, width});
  return at::from_blob(const_cast<float*>(values.data()), {std::ssize(values) / width, width});
}

void CopyTo(const at::Tensor& tensor, std::vector<float>& values) {
  const at::Tensor host = tensor.contiguous();
  values.assign(host.const_data_ptr<float>(), host.const_data_ptr<float>() + host.numel());
}

BatchTensors BatchTensors::Of(const NetworkSpec& spec, const Partition& partition,
                              bool has_targets) {
  const Batch& batch = partition.batch;
  const Targets& targets = partition.targets;
  const auto column = [](std::span<const float> values) { return ViewOf(values, 1).flatten(); };
  BatchTensors tensors;
  Rows& rows = tensors.rows;
  rows.observations = ViewOf(batch.observations, spec.shapes.observations);
  if (spec.recurrent_width > 0)
    tensors.sequences = {ViewOf(batch.memories, spec.recurrent_width), Continues(batch)};
  if (!has_targets) return tensors;
  if (spec.role == Role::kCritic) {
    rows.proximal_values = column(targets.proximal.values);
    rows.values = column(targets.values);
    rows.is_own = at::ones({rows.values.size(0)});
    rows.is_own.slice(0, partition.first_demonstration()).zero_();
    return tensors;
  }
  tensors.proximal_log_std = column(targets.proximal.log_std);
  rows.actions = ViewOf(batch.actions, spec.actions);
  rows.proximal_means = ViewOf(targets.proximal.means, spec.actions);
  rows.log_probabilities = column(targets.log_probabilities);
  rows.advantages = column(targets.advantages);
  if (targets.labels.empty()) return tensors;
  rows.labels = ViewOf(targets.labels, std::ssize(targets.labels) / rows.actions.size(0));
  rows.label_weights = column(targets.label_weights);
  return tensors;
}

std::array<at::Tensor*, 12> BatchTensors::Arrays() {
  return {&sequences.memories,  &sequences.continues,    &rows.observations, &rows.actions,
          &rows.proximal_means, &rows.log_probabilities, &rows.advantages,   &rows.labels,
          &rows.label_weights,  &rows.proximal_values,   &rows.values,       &rows.is_own};
}

void Selection::Add(std::span<const int32_t> piece, int64_t first_row, int64_t steps) {
  for (const int32_t own_row : piece) {
    const int64_t row = rows.emplace_back(first_row + own_row);
    if (steps == 0) continue;
    if (envs.empty() || envs.back() != row / steps) envs.push_back(row / steps);
    places.push_back((std::ssize(envs) - 1) * steps + row % steps);
  }
}

std::vector<at::Tensor> Autograd::Unpack(const at::Tensor& packed) const {
  std::vector<at::Tensor> parameters;
  parameters.reserve(spec_.packing.tensors.size());
  for (const PackedTensor& tensor : spec_.packing.tensors) {
    const TensorPlace& place = tensor.place;
    parameters.push_back(packed.narrow(0, place.offset, c10::multiply_integers(place.shape))
                             .view(place.shape)
                             .detach());
  }
  return parameters;
}

std::vector<float> Autograd::LogStd(const at::Tensor& packed) const {
  std::vector<float> log_std;
  CopyTo(Unpack(packed).back(), log_std);
  return log_std;
}

at::Tensor Autograd::Evaluate(const at::Tensor& packed, const at::Tensor& observations,
                              const Sequences& sequences) const {
  const c10::NoGradGuard no_grad;
  return forward_.Run(Unpack(packed), observations, sequences, at::kFloat).output;
}

int64_t Autograd::result_size() const { return spec_.packing.size() + kLossFields; }

at::Tensor Autograd::Differentiate(const at::Tensor& packed, BatchTensors batch,
                                   const SelectionTensors& selection, const Options& options,
                                   at::ScalarType type) const {
  const std::vector<at::Tensor> parameters = Unpack(packed);
  for (const at::Tensor& parameter : parameters) parameter.requires_grad_();
  const auto pick = [](const at::Tensor& indices, at::Tensor& array) {
    if (array.defined()) array = array.index_select(0, indices);
  };
  const auto arrays = batch.Arrays();
  for (at::Tensor* array : std::span(arrays).subspan(BatchTensors::kInputArrays))
    pick(selection.rows, *array);
  at::Tensor& observations = batch.rows.observations;
  const bool is_recurrent = spec_.recurrent_width > 0;
  if (is_recurrent)
    observations = observations.unflatten(0, {-1, batch.sequences.continues.size(1)});
  for (at::Tensor* array : std::span(arrays).first(BatchTensors::kInputArrays))
    pick(is_recurrent ? selection.envs : selection.rows, *array);

  Forward::Result outputs =
      forward_.Run(parameters, observations.flatten(0, -2), batch.sequences, type);
  if (is_recurrent) {
    pick(selection.places, outputs.output);
    pick(selection.places, outputs.latent);
  }
  const Loss loss =
      spec_.role == Role::kActor
          ? ActorsLoss(outputs, parameters.back(), batch.proximal_log_std, batch.rows,
                       selection.weights, options)
          : CriticsLoss(outputs.output.squeeze(1), batch.rows, selection.weights, options);

  const std::vector<at::Tensor> gradients = torch::autograd::grad({loss.total}, parameters);
  std::vector<at::Tensor> parts;
  for (size_t i = 0; i < gradients.size(); ++i) {
    parts.push_back(gradients[i].flatten());
    if (const int64_t padding = spec_.packing.tensors[i].place.size - gradients[i].numel();
        padding > 0)
      parts.push_back(packed.new_zeros({padding}));
  }
  parts.push_back(loss.sums);
  return at::cat(parts);
}

void Autograd::Deliver(const at::Tensor& result, GradientSink& sink) const {
  const std::span<const float> values(result.const_data_ptr<float>(), result_size());
  GradientSink::Term& term = sink.OfThisThread();
  for (int i = 0; i < std::ssize(spec_.packing.tensors); ++i) {
    const TensorPlace& place = spec_.packing.tensors[i].place;
    term.Add(i, place.offset, place.In(values));
  }
  const std::span<const float> sums = values.last(kLossFields);
  term.End({sums[0], sums[1], sums[2], sums[3], sums[4]}, /*ends_piece=*/true);
}

}  // namespace landfall::ppo::libtorch
