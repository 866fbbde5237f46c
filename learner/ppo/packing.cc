#include "learner/ppo/packing.h"

#include <algorithm>

#include "learner/ppo/wide.h"
#include "policy/kernel/product.h"

namespace landfall::ppo {
namespace {

constexpr int64_t kPlainBlockSize = 4096;
// A block of this many rows fills whole cache lines of a transposed weight.
constexpr int64_t kBlockRows = policy::kLine;
constexpr int64_t kLeastValuesToSpread = 40'000;

int64_t RoundedUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

std::vector<Slot> SlotsOf(const Mirror& mirror) {
  std::vector<Slot> slots;
  for (int i = 0; i < mirror.size(); ++i) {
    if (mirror.partners[i] >= i) slots.push_back({i, mirror.partners[i], mirror.signs[i]});
  }
  return slots;
}

// Makes room for a tensor, and returns its offset.
int64_t Append(PackedTensor tensor, int64_t size, int64_t block_size, Packing& packing) {
  const int64_t offset = packing.size();
  tensor.place.offset = offset;
  tensor.place.size = size;
  for (int64_t done = 0; done < size; done += block_size) {
    packing.blocks.push_back({static_cast<int>(packing.tensors.size()), offset + done,
                              std::min(block_size, size - done)});
  }
  packing.sources.resize(offset + size);
  packing.copies.resize(offset + size, 1);
  if (packing.parts == 2) packing.images.resize(offset + size);
  packing.tensors.push_back(std::move(tensor));
  return offset;
}

// A vector is the weight of one constant input.
void AppendDense(const TensorPlace& place, Packing& packing) {
  const bool is_vector = place.shape.size() == 1;
  const int64_t columns = is_vector ? 1 : place.shape[1];
  const bool is_tied = packing.parts == 2;
  const auto slots = [is_tied](const Mirror& mirror, int64_t units) {
    return SlotsOf(is_tied ? mirror : Mirror::Identity(static_cast<int>(units)));
  };
  const std::vector<Slot> inputs = slots(is_vector ? place.rows : place.columns, columns);
  const std::vector<Slot> outputs = slots(is_vector ? place.columns : place.rows, place.shape[0]);
  const int64_t width = RoundedUp(std::ssize(outputs), policy::kLine);
  const int64_t row_size = packing.parts * width;
  const int64_t offset = Append({place, inputs, outputs, static_cast<int>(width)},
                                (is_vector ? 1 : RoundedUp(std::ssize(inputs), 2)) * row_size,
                                kBlockRows * row_size, packing);
  const auto source = [&](int output, int input, float sign) {
    return Packing::Source{static_cast<int32_t>(place.offset + output * columns + input), sign};
  };
  for (int64_t row = 0; row < std::ssize(inputs); ++row) {
    for (int64_t column = 0; column < std::ssize(outputs); ++column) {
      const Slot& in = inputs[row];
      const Slot& out = outputs[column];
      const int64_t p = offset + row * row_size + column;
      packing.sources[p] = source(out.first, in.first, 1);
      if (!is_tied) continue;
      const int64_t q = p + width;
      packing.images[p] = source(out.second, in.second, out.sign * in.sign);
      packing.sources[q] = source(out.first, in.second, in.sign);
      packing.images[q] = source(out.second, in.first, out.sign);
      packing.copies[p] = packing.copies[q] =
          (in.is_pair() ? 1 : 0.5F) * (out.is_pair() ? 2.0F : 1);
    }
  }
}

// Gives each value of a tensor its mirror image. `index_of(row, column)` is a value's packed index.
template <typename IndexOf>
void LinkImages(const TensorPlace& place, const IndexOf& index_of, Packing& packing) {
  packing.images.resize(packing.size());
  for (int row = 0; row < place.rows.size(); ++row) {
    for (int column = 0; column < place.columns.size(); ++column) {
      packing.images[index_of(row, column)] = {
          static_cast<int32_t>(index_of(place.rows.partners[row], place.columns.partners[column])),
          place.rows.signs[row] * place.columns.signs[column]};
    }
  }
}

float AsFloat(uint32_t sum) { return static_cast<float>(static_cast<int32_t>(sum)); }

LANDFALL_WIDE void ScaleSums(std::span<const uint32_t> sums, float unit, float* gradient) {
  for (size_t i = 0; i < sums.size(); ++i) gradient[i] = unit * AsFloat(sums[i]);
}

// The sums of a row are by (P + Q) / 2, and then by (P - Q) / 2.
LANDFALL_WIDE void UnmixSums(std::span<const uint32_t> sums, size_t width, float unit,
                             const float* copies, float* __restrict gradient) {
  for (size_t row = 0; row < sums.size(); row += 2 * width) {
    for (size_t p = row; p < row + width; ++p) {
      const float factor = unit / (2 * copies[p]);
      gradient[p] = factor * (AsFloat(sums[p]) + AsFloat(sums[p + width]));
      gradient[p + width] = factor * (AsFloat(sums[p]) - AsFloat(sums[p + width]));
    }
  }
}

}  // namespace

Packing Packing::Plain(std::span<const TensorPlace> tensors) {
  Packing packing;
  for (const TensorPlace& place : tensors) {
    const int64_t offset =
        Append({place}, RoundedUp(place.size, policy::kLine), kPlainBlockSize, packing);
    for (int64_t i = 0; i < place.size; ++i)
      packing.sources[offset + i].index = static_cast<int32_t>(place.offset + i);
    if (place.rows.empty()) continue;
    LinkImages(
        place, [&](int row, int column) { return offset + row * place.shape.back() + column; },
        packing);
  }
  return packing;
}

Packing Packing::Dense(std::span<const TensorPlace> tensors) {
  // A hidden layer of odd width has a unit without a partner, which the two parts cannot hold.
  bool has_pairs = !tensors.front().rows.empty();
  for (size_t i = 2; i + 1 < tensors.size(); i += 2) has_pairs &= tensors[i].shape[1] % 2 == 0;
  Packing packing{.parts = has_pairs ? 2 : 1};
  for (const TensorPlace& place : tensors) {
    const int64_t offset = packing.size();
    AppendDense(place, packing);
    if (has_pairs || place.rows.empty()) continue;
    const int64_t width = packing.tensors.back().width;
    const bool is_vector = place.shape.size() == 1;
    LinkImages(
        place,
        [&](int row, int column) { return offset + (is_vector ? column : column * width + row); },
        packing);
  }
  return packing;
}

void Packing::ForEachBlock(const ParallelFor& parallel_for,
                           const std::function<void(int)>& body) const {
  (size() < kLeastValuesToSpread ? Executor().parallel_for : parallel_for)(
      static_cast<int>(blocks.size()), body);
}

void Packing::Pack(const Block& block, std::span<const float> flat, bool is_signed,
                   std::span<float> packed) const {
  for (int64_t i = block.offset; i < block.offset + block.size; ++i) {
    const auto [index, sign] = sources[i];
    packed[i] = index < 0 ? 0 : (is_signed ? sign : 1) * flat[index];
  }
}

void Packing::Unpack(const Block& block, std::span<const float> packed, bool is_signed,
                     std::span<float> flat) const {
  for (int64_t i = block.offset; i < block.offset + block.size; ++i) {
    if (sources[i].index < 0) continue;
    if (parts == 2) flat[images[i].index] = (is_signed ? images[i].sign : 1) * packed[i];
    flat[sources[i].index] = (is_signed ? sources[i].sign : 1) * packed[i];
  }
}

void Packing::Gradient(const Block& block, std::span<const uint32_t> sums, float unit,
                       std::span<float> gradient) const {
  const std::span<const uint32_t> own = sums.subspan(block.offset, block.size);
  if (parts == 2) {
    UnmixSums(own, tensors[block.tensor].width, unit, &copies[block.offset],
              &gradient[block.offset]);
  } else if (images.empty()) {
    ScaleSums(own, unit, &gradient[block.offset]);
  } else {
    for (int64_t i = block.offset; i < block.offset + block.size; ++i) {
      const auto [image, sign] = images[i];
      gradient[i] = image < 0 ? 0 : unit / 2 * (AsFloat(sums[i]) + sign * AsFloat(sums[image]));
    }
  }
}

// The nodes must be the input, and then the weight, the bias and the product of each layer.
bool IsDenseChain(const policy::graph::Graph& network) {
  using policy::graph::Op;
  const auto& nodes = network.nodes;
  for (int i = 3; i < std::ssize(nodes); i += 3) {
    if (nodes[i].op != Op::kDense || nodes[i].operands != std::vector{i - 3, i - 2, i - 1})
      return false;
  }
  return nodes.size() % 3 == 1 && nodes.front().op == Op::kInput && network.outputs.size() == 1 &&
         nodes.back().activation == policy::Activation::kNone;
}

}  // namespace landfall::ppo
