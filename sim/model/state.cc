#include "sim/model/state.h"

#include <algorithm>
#include <cstring>

namespace landfall::sim {

// FNV-1a, over the places and the sizes of the slots.
void StateLayout::Hash(ptrdiff_t offset, size_t size, size_t count) {
  for (const uint64_t number : {static_cast<size_t>(offset), size, count})
    hash_ = (hash_ ^ number) * 0x100000001B3;
}

void StateLayout::NarrowDoubles(Slot<double> slot) {
  if (slot.size() == 0) return;
  Hash(slot.offset(), sizeof(float), slot.size());
  narrowed_.insert(std::ranges::upper_bound(narrowed_, slot.offset(), {}, &Slot<double>::offset),
                   slot);
  narrowed_bytes_ += slot.size() * (sizeof(double) - sizeof(float));
}

void StateLayout::Pack(State state, std::span<std::byte> packed) const {
  std::byte* to = packed.data();
  size_t done = 0;
  for (const Slot<double>& slot : narrowed_) {
    to = std::copy(state.data() + done, state.data() + slot.offset(), to);
    for (const double value : slot(state)) {
      const auto narrow = static_cast<float>(value);
      std::memcpy(to, &narrow, sizeof(narrow));
      to += sizeof(narrow);
    }
    done = slot.offset() + slot.size() * sizeof(double);
  }
  std::copy(state.data() + done, state.data() + dynamic_bytes_, to);
}

void StateLayout::Unpack(std::span<const std::byte> packed, State state) const {
  const std::byte* from = packed.data();
  size_t done = 0;
  for (const Slot<double>& slot : narrowed_) {
    std::copy_n(from, slot.offset() - done, state.data() + done);
    from += slot.offset() - done;
    for (double& value : slot(state)) {
      float narrow = 0;
      std::memcpy(&narrow, from, sizeof(narrow));
      from += sizeof(narrow);
      value = narrow;
    }
    done = slot.offset() + slot.size() * sizeof(double);
  }
  std::copy_n(from, dynamic_bytes_ - done, state.data() + done);
}

}  // namespace landfall::sim
