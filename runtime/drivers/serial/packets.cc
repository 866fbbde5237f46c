#include "runtime/drivers/serial/packets.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace landfall::drivers::serial {
namespace {

constexpr uint8_t kEveryServo = 0xFE;
constexpr uint8_t kSyncRead = 0x82;
constexpr uint8_t kSyncWrite = 0x83;

constexpr std::array<uint8_t, 2> kFeetechHeader = {0xFF, 0xFF};
constexpr std::array<uint8_t, 4> kDynamixelHeader = {0xFF, 0xFF, 0xFD, 0x00};
constexpr uint8_t kDynamixelStatus = 0x55;
// No reply to these drivers is nearly as long. Waiting for a longer one would hide those behind it.
constexpr size_t kLongestBody = 64;

// What the bytes at the front of a buffer are.
struct Parsed {
  // 0 if more bytes have to come first.
  size_t size = 0;
  std::optional<Reply> reply;
};

template <Parsed (*Parse)(std::span<const uint8_t>)>
std::optional<Reply> TakeReply(Bytes& received) {
  std::span<const uint8_t> rest = received;
  Parsed front;
  do {
    front = Parse(rest);
    rest = rest.subspan(front.size);
  } while (front.size > 0 && !front.reply);
  received.erase(received.begin(), received.end() - std::ssize(rest));
  return front.reply;
}

uint8_t FeetechChecksum(std::span<const uint8_t> from_id) {
  return static_cast<uint8_t>(~std::accumulate(from_id.begin(), from_id.end(), 0U));
}

Bytes FeetechRequest(uint8_t id, uint8_t instruction, std::span<const uint8_t> parameters) {
  Bytes packet = {0xFF, 0xFF, id, static_cast<uint8_t>(parameters.size() + 2), instruction};
  for (const uint8_t byte : parameters) packet.push_back(byte);
  packet.push_back(FeetechChecksum(std::span(packet).subspan(2)));
  return packet;
}

Parsed ParseFeetech(std::span<const uint8_t> bytes) {
  if (bytes.size() < 4) return {};
  const size_t length = bytes[3];
  if (!std::ranges::equal(bytes.first(2), kFeetechHeader) || bytes[2] >= kEveryServo ||
      length < 2 || length > kLongestBody)
    return {.size = 1};
  const size_t size = 4 + length;
  if (bytes.size() < size) return {};
  if (FeetechChecksum(bytes.subspan(2, size - 3)) != bytes[size - 1]) return {.size = 1};
  const auto data = bytes.subspan(5, length - 2);
  return {size, Reply{bytes[2], bytes[4], {data.begin(), data.end()}}};
}

uint16_t DynamixelCrc(std::span<const uint8_t> bytes) {
  uint16_t crc = 0;
  for (const uint8_t byte : bytes) {
    crc ^= byte << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc >> 15) * 0x8005);
  }
  return crc;
}

// In a body, these three bytes are followed by one more FD, so that they cannot pass for a header.
bool EndsLikeHeader(std::span<const uint8_t> body) {
  return body.size() >= 3 && std::ranges::equal(body.last(3), std::span(kDynamixelHeader).first(3));
}

Bytes DynamixelRequest(uint8_t id, uint8_t instruction, std::span<const uint8_t> parameters) {
  Bytes body = {instruction};
  for (const uint8_t byte : parameters) {
    body.push_back(byte);
    if (EndsLikeHeader(body)) body.push_back(0xFD);
  }
  Bytes packet = {0xFF, 0xFF, 0xFD, 0x00, id};
  Append(std::ssize(body) + 2, 2, packet);
  for (const uint8_t byte : body) packet.push_back(byte);
  Append(DynamixelCrc(packet), 2, packet);
  return packet;
}

Parsed ParseDynamixel(std::span<const uint8_t> bytes) {
  if (bytes.size() < 8) return {};
  const size_t length = Unsigned(bytes.subspan(5, 2));
  if (!std::ranges::equal(bytes.first(4), kDynamixelHeader) || bytes[4] >= kEveryServo ||
      bytes[7] != kDynamixelStatus || length < 4 || length > kLongestBody)
    return {.size = 1};
  const size_t size = 7 + length;
  if (bytes.size() < size) return {};
  if (DynamixelCrc(bytes.first(size - 2)) != Unsigned(bytes.subspan(size - 2, 2)))
    return {.size = 1};
  Reply reply{bytes[4], bytes[8]};
  for (size_t i = 9; i < size - 2; ++i) {
    if (!EndsLikeHeader(bytes.subspan(7, i - 7))) reply.data.push_back(bytes[i]);
  }
  return {size, reply};
}

Bytes RangeParameters(const Framing& framing, int address, int size) {
  Bytes parameters;
  Append(address, framing.field_bytes, parameters);
  Append(size, framing.field_bytes, parameters);
  return parameters;
}

}  // namespace

Framing FeetechFraming() { return {1, FeetechRequest, TakeReply<ParseFeetech>}; }
Framing DynamixelFraming() { return {2, DynamixelRequest, TakeReply<ParseDynamixel>}; }

void Append(int64_t value, int size, Bytes& bytes) {
  for (int i = 0; i < size; ++i) bytes.push_back(static_cast<uint8_t>(value >> 8 * i));
}

uint32_t Unsigned(std::span<const uint8_t> bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i) value |= uint32_t{bytes[i]} << 8 * i;
  return value;
}

Bytes SyncRead(const Framing& framing, int address, int size, std::span<const uint8_t> ids) {
  Bytes parameters = RangeParameters(framing, address, size);
  for (const uint8_t id : ids) parameters.push_back(id);
  return framing.request(kEveryServo, kSyncRead, parameters);
}

Bytes SyncWrite(const Framing& framing, int address, int size, std::span<const uint8_t> ids,
                std::span<const int> values) {
  Bytes parameters = RangeParameters(framing, address, size);
  for (size_t i = 0; i < ids.size(); ++i) {
    parameters.push_back(ids[i]);
    Append(values[i], size, parameters);
  }
  return framing.request(kEveryServo, kSyncWrite, parameters);
}

}  // namespace landfall::drivers::serial
