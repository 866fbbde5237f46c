// How one network's parameters lie in memory during an update: in the order in which its backend
// reads them, and padded to whole cache lines. Gradients and Adam's moments lie alike.
//
// A chain of dense layers has each weight as [inputs, outputs], and each vector as one row.
//
// If the chain is symmetric, its units come in slots of two mirror partners, a and b, and each row
// is [P | Q], with a' = P a + Q b and b' = Q a + P b. The sums and the differences of partners then
// do not mix: a' + b' = (P + Q)(a + b), and a' - b' = (P - Q)(a - b). Those two products are half
// the work of the whole. A unit that is its own partner gives half of its value to each side.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learner/ppo/executor.h"
#include "learner/ppo/state.h"

namespace landfall::ppo {

// Two mirror partners, with b = sign * unit `second`. Without symmetry, each unit has its own slot.
struct Slot {
  [[nodiscard]] bool is_pair() const { return first != second; }

  int first = 0;
  int second = 0;
  float sign = 1;
};

struct PackedTensor {
  // As in the Layout, but with its offset and size among the packed values.
  TensorPlace place;
  // The rest describes a dense chain's tensor. Its rows of `parts * width` values are padded to an
  // even number, unless it is a vector.
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  int width = 0;
};

// A stretch of one tensor that one thread sums and steps. In a dense chain it has whole rows.
struct Block {
  int tensor = 0;
  int64_t offset = 0;
  int64_t size = 0;
};

struct Packing {
  // `tensors` are a network's in the Layout. The result keeps their order and that of their values.
  static Packing Plain(std::span<const TensorPlace> tensors);
  // For a network that IsDenseChain.
  static Packing Dense(std::span<const TensorPlace> tensors);

  [[nodiscard]] int64_t size() const { return std::ssize(copies); }

  // A small network's blocks stay on the calling thread, since waking others would take longer.
  void ForEachBlock(const ParallelFor& parallel_for, const std::function<void(int)>& body) const;

  // Copies a block between the Layout's order and this one. Second moments are not `is_signed`.
  void Pack(const Block& block, std::span<const float> flat, bool is_signed,
            std::span<float> packed) const;
  void Unpack(const Block& block, std::span<const float> packed, bool is_signed,
              std::span<float> flat) const;

  // The gradient of a block, from the integers that a backend has added up, times `unit`. That of a
  // tied weight is the mean of its own and its mirror image's.
  void Gradient(const Block& block, std::span<const uint32_t> sums, float unit,
                std::span<float> gradient) const;

  // A value of the Layout, times a sign. The index is -1 for padding.
  struct Source {
    int32_t index = -1;
    float sign = 1;
  };

  std::vector<PackedTensor> tensors;
  std::vector<Block> blocks;
  // 2 if the rows are [P | Q], and otherwise 1.
  int parts = 1;
  // By packed value: where it comes from, and how many values of the Layout it stands for.
  std::vector<Source> sources;
  std::vector<float> copies;
  // Empty without symmetry. With two parts, these are the tied values in the Layout that are not
  // packed themselves. With one, they are each value's mirror image among the packed values.
  std::vector<Source> images;
};

// Whether the network is only dense layers, from one stretch of its inputs to its only output.
bool IsDenseChain(const policy::graph::Graph& network);

}  // namespace landfall::ppo
