// Turns plain structs into bytes and back, with no outside library. A struct is its fields in
// order, each after a byte with its number from 1, and then a byte of 0. A field that is missing
// keeps its default, so a later release can add fields at the end without a new format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace landfall::policy {

// Lists the fields of a struct, as `archive(value.a, value.b, ...)`. `T` is const when writing.
template <typename Archive, typename T>
void Fields(Archive& archive, T& value);

// A sequence is stored as a count and then its items.
template <typename T>
concept Sequence = requires(T values) { values.push_back({}); };
// A fixed array is stored as its items, without a count.
template <typename T>
concept FixedArray = requires { std::tuple_size<T>::value; };

class Writer {
 public:
  template <typename T>
  void Write(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else if constexpr (std::is_same_v<T, std::vector<float>>) {
      Write(static_cast<uint32_t>(value.size()));
      if (!value.empty())
        bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(float));
    } else if constexpr (Sequence<T> || FixedArray<T>) {
      if (Sequence<T>) Write(static_cast<uint32_t>(value.size()));
      for (const auto& item : value) Write(item);
    } else {
      const uint8_t outer = std::exchange(tag_, 0);
      Fields(*this, value);
      Write(uint8_t{0});
      tag_ = outer;
    }
  }

  template <typename... T>
  void operator()(const T&... fields) {
    ((Write(++tag_), Write(fields)), ...);
  }

  static constexpr bool is_tagged() { return true; }

  std::string bytes;

 private:
  // The number of the last field of the struct that is being written.
  uint8_t tag_ = 0;
};

template <typename T>
std::string Written(const T& value) {
  Writer writer;
  writer.Write(value);
  return std::move(writer.bytes);
}

class Reader {
 public:
  // `is_tagged` is false for version 1 of the formats, which had no field numbers and no closing
  // byte.
  explicit Reader(std::string_view bytes, bool is_tagged = true)
      : rest_(bytes), is_tagged_(is_tagged) {}

  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      uint8_t byte = 0;
      Read(byte);
      value = byte != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      has_failed_ = has_failed_ || rest_.size() < sizeof(value);
      if (has_failed_) return;
      rest_.copy(reinterpret_cast<char*>(&value), sizeof(value));
      rest_.remove_prefix(sizeof(value));
    } else if constexpr (FixedArray<T>) {
      for (auto& item : value) Read(item);
    } else if constexpr (Sequence<T>) {
      uint32_t count = 0;
      Read(count);
      // A struct can be a single byte in the file, and hundreds in memory.
      has_failed_ =
          has_failed_ || (!std::is_scalar_v<typename T::value_type> && count > kMostStructs);
      // The sequence grows item by item, so that a false count cannot claim memory.
      for (; count > 0 && !has_failed_; --count) {
        value.push_back({});
        Read(value.back());
      }
    } else {
      const uint8_t outer = std::exchange(tag_, 0);
      Fields(*this, value);
      uint8_t next = 0;
      if (is_tagged_) Read(next);
      met_unknown_field_ = met_unknown_field_ || next > tag_;
      has_failed_ = has_failed_ || next != 0;
      tag_ = outer;
    }
  }

  template <typename... T>
  void operator()(T&... fields) {
    ((HasNextField() ? Read(fields) : void()), ...);
  }

  [[nodiscard]] bool is_tagged() const { return is_tagged_; }
  [[nodiscard]] bool met_unknown_field() const { return met_unknown_field_; }
  [[nodiscard]] bool ReadExactlyAll() const { return !has_failed_ && rest_.empty(); }

 private:
  static constexpr uint32_t kMostStructs = 1 << 16;

  bool HasNextField() {
    if (!is_tagged_) return true;
    if (!rest_.starts_with(static_cast<char>(++tag_))) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  bool is_tagged_;
  uint8_t tag_ = 0;
  bool has_failed_ = false;
  bool met_unknown_field_ = false;
};

}  // namespace landfall::policy
