#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace landfall {

static_assert(std::endian::native == std::endian::little, "packed tensors are little-endian");

// A view of the bytes of `values`. It is valid until the vector is resized or destroyed.
template <typename T>
std::string_view Packed(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Appends the values packed in `bytes`, which need not be aligned. A partial last value is ignored.
template <typename T>
void AppendUnpacked(std::string_view bytes, std::vector<T>& values) {
  const size_t count = bytes.size() / sizeof(T);
  if (count == 0) return;
  values.resize(values.size() + count);
  bytes.copy(reinterpret_cast<char*>(&values[values.size() - count]), count * sizeof(T));
}

template <typename T>
std::vector<T> Unpacked(std::string_view bytes) {
  std::vector<T> values;
  AppendUnpacked(bytes, values);
  return values;
}

}  // namespace landfall
