// The packets of Feetech's STS servos and of Dynamixel's protocol 2.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace landfall::drivers::serial {

using Bytes = std::vector<uint8_t>;

struct Reply {
  uint8_t id = 0;
  // The servo's error byte, which is 0 if all is well.
  uint8_t error = 0;
  Bytes data;
};

struct Framing {
  // The width of an address and of a length, in the parameters of a sync read or a sync write.
  int field_bytes;
  Bytes (*request)(uint8_t id, uint8_t instruction, std::span<const uint8_t> parameters);
  // Removes the first whole reply from `received`, with any noise before it. An echo of a request
  // to every servo counts as noise. The start of a reply stays for the next call.
  std::optional<Reply> (*take_reply)(Bytes& received);
};

Framing FeetechFraming();
Framing DynamixelFraming();

// Both protocols are little-endian.
void Append(int64_t value, int size, Bytes& bytes);
uint32_t Unsigned(std::span<const uint8_t> bytes);

// The drivers use only these two instructions, which go to every servo at once.
Bytes SyncRead(const Framing& framing, int address, int size, std::span<const uint8_t> ids);
Bytes SyncWrite(const Framing& framing, int address, int size, std::span<const uint8_t> ids,
                std::span<const int> values);

}  // namespace landfall::drivers::serial
