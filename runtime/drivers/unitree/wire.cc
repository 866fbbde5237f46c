#include "runtime/drivers/unitree/wire.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

namespace landfall::drivers::unitree {
namespace {

constexpr uint32_t kPolynomial = 0x04C11DB7;
constexpr size_t kLongestReply = 4096;

// What shifting each value of the register's top byte out leaves in it.
constexpr std::array<uint32_t, 256> kShifted = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t top = 0; top < table.size(); ++top) {
    table[top] = top << 24;
    for (int bit = 0; bit < 8; ++bit)
      table[top] = (table[top] << 1) ^ ((table[top] >> 31) * kPolynomial);
  }
  return table;
}();

constexpr unsigned kStart = 1U << 2;
constexpr unsigned kSelect = 1U << 3;
constexpr unsigned kL2AndB = 1U << 5 | 1U << 9;

}  // namespace

uint32_t Crc(std::span<const std::byte> bytes) {
  uint32_t crc = ~0U;
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof(word));
    crc ^= word;
    for (int byte = 0; byte < 4; ++byte) crc = (crc << 8) ^ kShifted[crc >> 24];
  }
  return crc;
}

std::optional<Remote> ReadRemote(std::span<const uint8_t, 40> bytes) {
  if (std::ranges::count(bytes, 0) == std::ssize(bytes)) return std::nullopt;
  const auto stick = [&bytes](size_t offset) {
    float value = 0;
    std::memcpy(&value, &bytes[offset], sizeof(value));
    return std::isfinite(value) ? std::clamp(value, -1.0F, 1.0F) : 0;
  };
  const unsigned buttons = bytes[2] | bytes[3] << 8;
  // The sticks lx, rx and ly are at the offsets 4, 8 and 20, and x points right.
  return Remote{.sticks = {stick(20), -stick(4), -stick(8)},
                .asks_to_stop = (buttons & kSelect) != 0 || (buttons & kL2AndB) == kL2AndB,
                .asks_to_finish = (buttons & kStart) != 0};
}

std::optional<std::string> ControllerIn(std::string_view reply) {
  if (reply.size() > kLongestReply) return std::nullopt;
  const auto parsed = nlohmann::json::parse(reply, nullptr, /*allow_exceptions=*/false);
  const auto name = parsed.find("name");
  if (name == parsed.end() || !name->is_string()) return std::nullopt;
  return name->get<std::string>();
}

}  // namespace landfall::drivers::unitree
