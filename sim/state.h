#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace landfall::sim {

// Everything that one environment's next step reads, as a block of plain bytes aligned to 8. It
// can be copied to another thread or machine and stepped there.
using State = std::span<std::byte>;

// An array at a fixed place in every environment's State.
template <typename T>
class Slot {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 8);

 public:
  Slot() = default;
  Slot(size_t offset, size_t count) : offset_(offset), count_(count) {}

  [[nodiscard]] size_t size() const { return count_; }

  std::span<T> operator()(State state) const {
    return {reinterpret_cast<T*>(state.data() + offset_), count_};
  }

 private:
  size_t offset_ = 0;
  size_t count_ = 0;
};

// Hands out slots while a task is compiled. An episode starts with all of them zero.
class StateLayout {
 public:
  template <typename T>
  Slot<T> Add(size_t count = 1) {
    const Slot<T> slot(bytes_, count);
    bytes_ += (count * sizeof(T) + 7) / 8 * 8;
    // FNV-1a, over the sizes of the slots that are not empty.
    for (const uint64_t size : {sizeof(T), count})
      hash_ = count > 0 ? (hash_ ^ size) * 0x100000001B3 : hash_;
    return slot;
  }

  // For what randomizers set, which a draw in mid-episode replaces.
  template <typename T>
  Slot<T> AddDrawn(size_t count) {
    drawn_.emplace_back(bytes_, count * sizeof(T));
    return Add<T>(count);
  }

  [[nodiscard]] size_t bytes() const { return bytes_; }
  // States that were stored under another hash cannot be stepped.
  [[nodiscard]] uint64_t hash() const { return hash_; }
  [[nodiscard]] const std::vector<Slot<std::byte>>& drawn() const { return drawn_; }

 private:
  std::vector<Slot<std::byte>> drawn_;
  size_t bytes_ = 0;
  uint64_t hash_ = 0xCBF29CE484222325;
};

}  // namespace landfall::sim
