#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "learner/ppo/backend.h"
#include "learner/ppo/cpu/dense_chain.h"
#include "learner/ppo/cpu/loss.h"
#include "learner/ppo/per_thread.h"
#include "learner/ppo/wide.h"

namespace landfall::ppo {
namespace cpu {
namespace {

constexpr auto kInOrder = [] {
  std::array<int32_t, DenseChain::kTileRows> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

// `width` is a number of whole cache lines. The misses of many rows overlap in this loop, as they
// would not in calls of memcpy.
LANDFALL_WIDE void CopyRows(const float* from, std::span<const int32_t> rows, size_t width,
                            Matrix& to) {
  float* out = to.Row(0);
  const ptrdiff_t stride = to.stride();
  for (const int32_t row : rows) {
    for (size_t i = 0; i < width; i += policy::kLine)
      std::memcpy(out + i, from + row * width + i, policy::kLine * sizeof(float));
    out += stride;
  }
}

// For a few values, where a call of memcpy would take longer than the copy.
void CopyFew(const float* from, size_t count, float* to) {
  constexpr size_t kAtOnce = 4;
  size_t done = 0;
  for (; done + kAtOnce <= count; done += kAtOnce)
    std::memcpy(to + done, from + done, kAtOnce * sizeof(float));
  for (size_t i = 0; i < kAtOnce - 1; ++i) {
    if (done + i < count) to[done + i] = from[done + i];
  }
}

// Converts between a vector in its own order and a row of a DenseChain, which may have two parts.
class RowForm {
 public:
  RowForm(std::span<const Slot> slots, int parts, int width)
      : slots_(slots), is_mirrored_(parts == 2), width_(width) {}

  [[nodiscard]] int size() const { return is_mirrored_ ? 2 * width_ : width_; }

  // For inputs, and for the gradients of outputs. The row's padding is left as it is.
  void Split(const float* values, float* row) const {
    if (!is_mirrored_) CopyFew(values, slots_.size(), row);
    for (size_t i = 0; is_mirrored_ && i < slots_.size(); ++i) {
      const Slot& slot = slots_[i];
      const float share = slot.is_pair() ? 1 : 0.5F;
      const float a = share * values[slot.first];
      const float b = share * slot.sign * values[slot.second];
      row[i] = a + b;
      row[width_ + i] = a - b;
    }
  }

  // For outputs.
  void Join(const float* row, float* values) const {
    if (!is_mirrored_) CopyFew(row, slots_.size(), values);
    for (size_t i = 0; is_mirrored_ && i < slots_.size(); ++i) {
      const Slot& slot = slots_[i];
      values[slot.second] = slot.sign * (row[i] - row[width_ + i]);
      values[slot.first] =
          slot.is_pair() ? row[i] + row[width_ + i] : row[slot.sign > 0 ? i : width_ + i];
    }
  }

 private:
  std::span<const Slot> slots_;
  bool is_mirrored_;
  int width_;
};

class DenseBackend final : public Backend {
 public:
  explicit DenseBackend(const NetworkSpec& spec)
      : spec_(spec),
        chain_(spec.graph, spec.packing, spec.executor.precision),
        input_form_(spec.packing.tensors.front().inputs, spec.packing.parts, chain_.input_width()),
        output_form_(FormOf(chain_.tensors() - 1)),
        outputs_(spec.role == Role::kActor ? spec.actions : 1),
        log_std_(spec.actions) {}

  void SetParameters(const Block& block, std::span<const float> packed) override {
    if (block.tensor < chain_.tensors()) {
      chain_.SetParameters(block, packed);
      return;
    }
    const float* value = &packed[block.offset];
    for (const Slot& slot : spec_.packing.tensors[block.tensor].outputs)
      log_std_[slot.first] = log_std_[slot.second] = *value++;
  }

  void Evaluate(std::span<Partition> partitions) override {
    inputs_.resize(partitions.size());
    spec_.executor.parallel_for(static_cast<int>(partitions.size()), [&](int index) {
      const Batch& batch = partitions[index].batch;
      Outputs& outputs = partitions[index].targets.proximal;
      std::vector<float>& inputs = inputs_[index];
      if (spec_.role == Role::kActor) {
        outputs.log_std = log_std_;
        Run(batch.observations, inputs, outputs.means);
        return;
      }
      Run(batch.last_observations, inputs, outputs.last_values);
      Run(batch.final_observations, inputs, outputs.final_values);
      Run(batch.observations, inputs, outputs.values);
    });
  }

  void SetTargets(const Options& options, std::span<const Partition> partitions) override {
    options_ = &options;
    partitions_ = partitions;
  }

  void Start(std::span<const Piece> pieces, bool is_exact, GradientSink& sink) override {
    const PolicyLoss policy_loss(*options_, partitions_.front().targets.proximal.log_std, log_std_);
    spec_.executor.parallel_for(static_cast<int>(pieces.size()), [&](int index) {
      const auto& [partition, rows] = pieces[index];
      DenseChain::Pass& pass = passes_.Get(chain_);
      GradientSink::Term& term = sink.OfThisThread();
      for (size_t done = 0; done < rows.size(); done += DenseChain::kTileRows) {
        const Piece tile{partition, rows.subspan(done, std::min<size_t>(DenseChain::kTileRows,
                                                                        rows.size() - done))};
        const int padded = Load(tile, pass);
        chain_.Forward(padded, is_exact, pass);
        const LossSums sums = spec_.role == Role::kActor ? ActorsLoss(policy_loss, tile, pass, term)
                                                         : CriticsLoss(tile, pass);
        chain_.Backward(padded, pass, term);
        term.End(sums, done + tile.rows.size() == rows.size());
      }
    });
  }

 private:
  [[nodiscard]] RowForm FormOf(int vector) const {
    const PackedTensor& tensor = spec_.packing.tensors[vector];
    return {tensor.outputs, spec_.packing.parts, tensor.width};
  }

  // Computes the outputs for `observations`, and leaves those in `inputs` as the chain reads them.
  void Run(std::span<const float> observations, std::vector<float>& inputs,
           std::vector<float>& outputs) {
    const int64_t width = input_form_.size();
    const int64_t count = std::ssize(observations) / spec_.shapes.observations;
    const int first_input = spec_.graph.nodes.front().start;
    DenseChain::Pass& pass = passes_.Get(chain_);
    inputs.resize(count * width);
    outputs.resize(count * outputs_);
    for (int64_t first = 0; first < count; first += DenseChain::kTileRows) {
      const int rows = static_cast<int>(std::min<int64_t>(DenseChain::kTileRows, count - first));
      for (int64_t row = first; row < first + rows; ++row) {
        input_form_.Split(&observations[row * spec_.shapes.observations + first_input],
                          &inputs[row * width]);
      }
      CopyRows(&inputs[first * width], std::span(kInOrder).first(rows), width, pass.inputs());
      chain_.Forward(rows + rows % 2, /*is_exact=*/true, pass);
      for (int row = 0; row < rows; ++row)
        output_form_.Join(pass.outputs().Row(row), &outputs[(first + row) * outputs_]);
    }
  }

  // Shuffled rows lie all over the partition. Their targets arrive during the forward pass.
  void Prefetch(const Piece& tile) const {
    const Partition& partition = partitions_[tile.partition];
    const Targets& targets = partition.targets;
    const auto fetch = [&tile](const std::vector<float>& values, size_t width) {
      for (const size_t row : tile.rows) {
        __builtin_prefetch(&values[row * width]);
        __builtin_prefetch(&values[(row + 1) * width - 1]);
      }
    };
    if (spec_.role == Role::kCritic) return;
    fetch(partition.batch.actions, outputs_);
    fetch(targets.proximal.means, outputs_);
  }

  // Puts a tile's inputs into `pass`. Returns the number of rows, which a row of zeros makes even.
  int Load(const Piece& tile, DenseChain::Pass& pass) const {
    const size_t width = input_form_.size();
    const auto count = static_cast<int>(tile.rows.size());
    CopyRows(inputs_[tile.partition].data(), tile.rows, width, pass.inputs());
    Prefetch(tile);
    if (count % 2 == 0) return count;
    std::fill_n(pass.inputs().Row(count), width, 0);
    std::fill_n(pass.output_gradients().Row(count), output_form_.size(), 0);
    return count + 1;
  }

  // Sets the gradients of the outputs, and gives `term` that of the log-std.
  LossSums ActorsLoss(const PolicyLoss& loss, const Piece& tile, DenseChain::Pass& pass,
                      GradientSink::Term& term) const {
    std::vector<float> means(tile.rows.size() * outputs_);
    std::vector<float> by_log_std(outputs_);
    for (int64_t i = 0; i < std::ssize(tile.rows); ++i)
      output_form_.Join(pass.outputs().Row(i), &means[i * outputs_]);
    const LossSums sums =
        loss.Differentiate(partitions_[tile.partition], tile.rows, means, by_log_std);
    for (int64_t i = 0; i < std::ssize(tile.rows); ++i)
      output_form_.Split(&means[i * outputs_], pass.output_gradients().Row(i));
    const int tensor = chain_.tensors();
    std::vector<float> packed(output_form_.size());
    FormOf(tensor).Split(by_log_std.data(), packed.data());
    // Like a bias, it has no odd part.
    std::fill(packed.begin() + spec_.packing.tensors[tensor].width, packed.end(), 0);
    term.Add(tensor, spec_.packing.tensors[tensor].place.offset, packed);
    return sums;
  }

  // The value is its own mirror image, so it lies first in a row of either form.
  LossSums CriticsLoss(const Piece& tile, DenseChain::Pass& pass) const {
    LossSums sums;
    for (int i = 0; i < std::ssize(tile.rows); ++i) {
      *pass.output_gradients().Row(i) = AddValueLoss(*options_, partitions_[tile.partition],
                                                     tile.rows[i], *pass.outputs().Row(i), sums);
    }
    return sums;
  }

  NetworkSpec spec_;
  DenseChain chain_;
  RowForm input_form_;
  RowForm output_form_;
  int outputs_;
  std::vector<float> log_std_;
  PerThread<DenseChain::Pass> passes_;
  // By partition: each row's inputs, in the chain's form.
  std::vector<std::vector<float>> inputs_;
  const Options* options_ = nullptr;
  std::span<const Partition> partitions_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> MakeDenseBackend(const NetworkSpec& spec) {
  return std::make_unique<cpu::DenseBackend>(spec);
}

}  // namespace landfall::ppo
