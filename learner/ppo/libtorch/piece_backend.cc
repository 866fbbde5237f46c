#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "learner/ppo/libtorch/autograd.h"
#include "learner/ppo/libtorch/backends.h"

namespace landfall::ppo::libtorch {
namespace {

class PieceBackend final : public Backend {
 public:
  explicit PieceBackend(const NetworkSpec& spec)
      : spec_(spec), autograd_(spec, at::kCPU), packed_(at::zeros({spec.packing.size()})) {}

  void SetParameters(const Block& block, std::span<const float> packed) override {
    std::copy_n(&packed[block.offset], block.size, packed_.data_ptr<float>() + block.offset);
  }

  void Evaluate(std::span<Partition> partitions) override {
    std::vector<Chunk> chunks;
    for (Partition& partition : partitions) {
      const Batch& batch = partition.batch;
      Outputs& outputs = partition.targets.proximal;
      if (spec_.role == Role::kActor) {
        outputs.log_std = autograd_.LogStd(packed_);
        const Sequences sequences = BatchTensors::Of(spec_, partition, false).sequences;
        AddChunks(batch.observations, sequences, outputs.means, chunks);
      } else {
        AddChunks(batch.observations, {}, outputs.values, chunks);
        AddChunks(batch.last_observations, {}, outputs.last_values, chunks);
        AddChunks(batch.final_observations, {}, outputs.final_values, chunks);
      }
    }
    spec_.executor.parallel_for(static_cast<int>(chunks.size()), [&](int index) {
      UseOneThread();
      const Chunk& chunk = chunks[index];
      chunk.outputs.copy_(autograd_.Evaluate(packed_, chunk.observations, chunk.sequences));
    });
  }

  void SetTargets(const Options& options, std::span<const Partition> partitions) override {
    options_ = &options;
    steps_ = spec_.recurrent_width > 0 ? partitions.front().batch.steps : 0;
    batches_.clear();
    for (const Partition& partition : partitions)
      batches_.push_back(BatchTensors::Of(spec_, partition, /*has_targets=*/true));
  }

  void Start(std::span<const Piece> pieces, bool /*is_exact*/, GradientSink& sink) override {
    spec_.executor.parallel_for(static_cast<int>(pieces.size()), [&](int index) {
      UseOneThread();
      Selection chosen;
      chosen.Add(pieces[index].rows, 0, steps_);
      const auto tensor = [](const std::vector<int64_t>& indices) {
        return at::tensor(at::IntArrayRef(indices), at::kLong);
      };
      const SelectionTensors selection{tensor(chosen.rows), tensor(chosen.envs),
                                       tensor(chosen.places), at::ones({std::ssize(chosen.rows)})};
      autograd_.Deliver(autograd_.Differentiate(packed_, batches_[pieces[index].partition],
                                                selection, *options_, at::kFloat),
                        sink);
    });
  }

 private:
  // Rows that one thread evaluates, and a view of where their outputs go.
  struct Chunk {
    at::Tensor observations;
    Sequences sequences;
    at::Tensor outputs;
  };

  void AddChunks(std::span<const float> observations, const Sequences& sequences,
                 std::vector<float>& outputs, std::vector<Chunk>& chunks) const {
    const at::Tensor inputs = ViewOf(observations, spec_.shapes.observations);
    const int64_t width = spec_.role == Role::kActor ? spec_.actions : 1;
    outputs.resize(inputs.size(0) * width);
    const bool is_recurrent = sequences.memories.defined();
    const int64_t steps = is_recurrent ? sequences.continues.size(1) : 1;
    // With more rows, a convolution's activations no longer fit the cache.
    const int64_t most_rows = spec_.shapes.images.empty() ? 1024 : 96;
    const int64_t envs = std::max<int64_t>(1, most_rows / steps);
    for (int64_t env = 0; env * steps < inputs.size(0); env += envs) {
      const auto of_envs = [&](const at::Tensor& all, int64_t rows_each) {
        return all.slice(0, env * rows_each, (env + envs) * rows_each);
      };
      chunks.push_back(
          {of_envs(inputs, steps),
           is_recurrent ? Sequences{of_envs(sequences.memories, 1), of_envs(sequences.continues, 1)}
                        : Sequences(),
           of_envs(ViewOf(outputs, width), steps)});
    }
  }

  NetworkSpec spec_;
  Autograd autograd_;
  at::Tensor packed_;
  const Options* options_ = nullptr;
  // The length of a sequence, or 0 if the network is not recurrent.
  int64_t steps_ = 0;
  std::vector<BatchTensors> batches_;
};

}  // namespace

std::unique_ptr<Backend> MakePieceBackend(const NetworkSpec& spec) {
  UseOneThread();
  return std::make_unique<PieceBackend>(spec);
}

}  // namespace landfall::ppo::libtorch
