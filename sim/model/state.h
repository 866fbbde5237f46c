#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace landfall::sim {

// Everything that one environment's next step reads, as a block of plain bytes aligned to 8. It
// can be copied to another thread or machine and stepped there. The dynamic state, which changes
// with every step, comes first. The episode's parameters, which follow from its draws, come last.
using State = std::span<std::byte>;

// An array at a fixed place in every environment's State.
template <typename T>
class Slot {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 8);

 public:
  Slot() = default;
  // A negative `offset` counts from the state's end.
  Slot(ptrdiff_t offset, size_t count) : offset_(offset), count_(count) {}

  [[nodiscard]] ptrdiff_t offset() const { return offset_; }
  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] Slot Part(size_t first, size_t count) const {
    return {offset_ + static_cast<ptrdiff_t>(first * sizeof(T)), count};
  }

  std::span<T> operator()(State state) const {
    return {reinterpret_cast<T*>(state.data() + (offset_ < 0 ? state.size() : 0) + offset_),
            count_};
  }

 private:
  ptrdiff_t offset_ = 0;
  size_t count_ = 0;
};

// Hands out slots while a task is compiled. An episode starts with all of them zero.
class StateLayout {
 public:
  // A slot with its padding, for reading states that were stored in another layout.
  struct Entry {
    Slot<std::byte> bytes;
    std::string_view label;
  };

  // A slot of the dynamic state. `label` must outlive the layout.
  template <typename T>
  Slot<T> Add(size_t count = 1, std::string_view label = "") {
    const auto offset = static_cast<ptrdiff_t>(dynamic_bytes_);
    dynamic_bytes_ += Padded<T>(count);
    return Note<T>(offset, count, label);
  }

  // A slot of the episode's parameters: what randomizers set, and a draw in mid-episode replaces.
  template <typename T>
  Slot<T> AddParameters(size_t count, std::string_view label = "") {
    parameter_bytes_ += Padded<T>(count);
    return Note<T>(-static_cast<ptrdiff_t>(parameter_bytes_), count, label);
  }

  // Lets a slot of the dynamic state, which must hold only doubles, travel in float32. That suits
  // motion and running sums. It does not suit times or other values that are compared exactly.
  template <typename T>
  void Narrow(const Slot<T>& slot) {
    NarrowDoubles({slot.offset(), slot.size() * sizeof(T) / sizeof(double)});
  }

  // A packed state is what travels between rounds: the dynamic state alone, narrowed where it may
  // be. Unpack leaves the parameters as they are.
  [[nodiscard]] size_t packed_bytes() const { return dynamic_bytes_ - narrowed_bytes_; }
  void Pack(State state, std::span<std::byte> packed) const;
  void Unpack(std::span<const std::byte> packed, State state) const;

  [[nodiscard]] size_t bytes() const { return dynamic_bytes_ + parameter_bytes_; }
  // The size of the episode's parameters, which lie at the end of a state.
  [[nodiscard]] size_t parameter_bytes() const { return parameter_bytes_; }
  // States that were stored under another hash cannot be stepped.
  [[nodiscard]] uint64_t hash() const { return hash_; }
  // All slots that are not empty, in the order in which they were added.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  template <typename T>
  static size_t Padded(size_t count) {
    return (count * sizeof(T) + 7) / 8 * 8;
  }

  template <typename T>
  Slot<T> Note(ptrdiff_t offset, size_t count, std::string_view label) {
    if (count == 0) return {};
    Hash(offset, sizeof(T), count);
    entries_.push_back({{offset, Padded<T>(count)}, label});
    return {offset, count};
  }

  void Hash(ptrdiff_t offset, size_t size, size_t count);
  void NarrowDoubles(Slot<double> slot);

  std::vector<Entry> entries_;
  // In the order of their offsets.
  std::vector<Slot<double>> narrowed_;
  size_t narrowed_bytes_ = 0;
  size_t dynamic_bytes_ = 0;
  size_t parameter_bytes_ = 0;
  uint64_t hash_ = 0xCBF29CE484222325;
};

}  // namespace landfall::sim
