// What Unitree's messages hold beyond DDS's own encoding. None of it needs DDS.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace landfall::drivers::unitree {

// Unitree's CRC of whole little-endian words. It is not zlib's.
uint32_t Crc(std::span<const std::byte> bytes);

// The CRC covers a message's C struct, with its padding. The padding is not sent, so it has to be
// cleared: a single dirty byte makes the robot ignore a command.
template <typename Message>
uint32_t CrcOf(const Message& message) {
  return Crc(std::as_bytes(std::span(&message, 1)).first(offsetof(Message, crc)));
}

struct Remote {
  // Forward, leftward and the yaw rate, each from -1 to 1.
  std::array<float, 3> sticks{};
  // select, or L2 with B: the two that the maker's programs stop at.
  bool asks_to_stop = false;
  // start.
  bool asks_to_finish = false;
};

// Returns nullopt if the robot hears no remote.
std::optional<Remote> ReadRemote(std::span<const uint8_t, 40> bytes);

// The running controller's name in a reply of the motion switcher, which is "" if none runs.
// Returns nullopt for a reply that does not say.
std::optional<std::string> ControllerIn(std::string_view reply);

}  // namespace landfall::drivers::unitree
