// What the two backends of this folder share.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <span>
#include <vector>

#include "learner/ppo/backend.h"
#include "learner/ppo/libtorch/forward.h"
#include "learner/ppo/libtorch/loss.h"

namespace landfall::ppo::libtorch {

// LibTorch's own threads would split sums in another way on each machine, and spin while idle. Call
// this on each thread that computes.
void UseOneThread();

// A tensor over the memory of `values`, with `width` values in each row.
at::Tensor ViewOf(std::span<const float> values, int64_t width);
void CopyTo(const at::Tensor& tensor, std::vector<float>& values);

// All that one network reads of some partitions.
struct BatchTensors {
  // Views of a partition. Only with `has_targets` does it have more than the network's inputs.
  static BatchTensors Of(const NetworkSpec& spec, const Partition& partition, bool has_targets);

  // All that have a row for each sample or environment, with the inputs first.
  static constexpr size_t kInputArrays = 3;
  std::array<at::Tensor*, 12> Arrays();

  Rows rows;
  Sequences sequences;
  at::Tensor proximal_log_std;
};

// Which rows of a BatchTensors to differentiate.
struct Selection {
  // Appends a piece of a partition that starts at `first_row`, and has `steps` rows for each
  // environment if the network is recurrent.
  void Add(std::span<const int32_t> piece, int64_t first_row, int64_t steps);

  std::vector<int64_t> rows;
  // A recurrent network runs through the whole sequences of `envs`. `places` has each row's index
  // among their steps.
  std::vector<int64_t> envs;
  std::vector<int64_t> places;
};

// A Selection on a device. `weights` is 1 for each row, or 0 for padding.
struct SelectionTensors {
  at::Tensor rows;
  at::Tensor envs;
  at::Tensor places;
  at::Tensor weights;
};

// One network, as a function of its packed parameters. Thread-safe.
class Autograd {
 public:
  Autograd(const NetworkSpec& spec, at::Device device)
      : spec_(spec), forward_(spec.graph, device) {}

  [[nodiscard]] at::Tensor Evaluate(const at::Tensor& packed, const at::Tensor& observations,
                                    const Sequences& sequences) const;

  // Returns the packed gradient, followed by the fields of LossSums.
  [[nodiscard]] at::Tensor Differentiate(const at::Tensor& packed, BatchTensors batch,
                                         const SelectionTensors& selection, const Options& options,
                                         at::ScalarType type) const;
  [[nodiscard]] int64_t result_size() const;

  // Hands a result of Differentiate, on the host, to this thread's term of `sink`.
  void Deliver(const at::Tensor& result, GradientSink& sink) const;

  // An actor's log-std, from its packed parameters on the host.
  [[nodiscard]] std::vector<float> LogStd(const at::Tensor& packed) const;

 private:
  [[nodiscard]] std::vector<at::Tensor> Unpack(const at::Tensor& packed) const;

  NetworkSpec spec_;
  Forward forward_;
};

}  // namespace landfall::ppo::libtorch
