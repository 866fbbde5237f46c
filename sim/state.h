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

  [[nodiscard]] size_t size() const { return count_; }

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

  // A slot of the dynamic state.
  template <typename T>
  Slot<T> Add(size_t count = 1) {
    const auto offset = static_cast<ptrdiff_t>(dynamic_bytes_);
    dynamic_bytes_ += Padded<T>(count);
    return Note<T>(offset, count, "");
  }

  // A slot of the episode's parameters: what randomizers set, and a draw in mid-episode replaces.
  // `label` must outlive the layout.
  template <typename T>
  Slot<T> AddParameters(size_t count, std::string_view label = "") {
    parameter_bytes_ += Padded<T>(count);
    return Note<T>(-static_cast<ptrdiff_t>(parameter_bytes_), count, label);
  }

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
    // FNV-1a, over the places and the sizes of the slots.
    for (const uint64_t number : {static_cast<size_t>(offset), sizeof(T), count})
      hash_ = (hash_ ^ number) * 0x100000001B3;
    entries_.push_back({{offset, Padded<T>(count)}, label});
    return {offset, count};
  }

  std::vector<Entry> entries_;
  size_t dynamic_bytes_ = 0;
  size_t parameter_bytes_ = 0;
  uint64_t hash_ = 0xCBF29CE484222325;
};

}  // namespace landfall::sim
