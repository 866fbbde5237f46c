#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/drivers/serial/packets.h"

namespace landfall::drivers::serial {

struct Register {
  int address;
  int size;
};

// The servos on one half-duplex serial line.
class Bus {
 public:
  // Throws drive::BadInput.
  Bus(const std::string& port, int baud, Framing framing, Bytes ids);
  ~Bus();
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;

  // Returns false if another driver has claimed the port.
  [[nodiscard]] bool Claim() const;
  // Keeps any other program from opening the port, the guard included, unless it runs as root.
  void Exclude() const;
  // Each servo's reply, in the order of the ids, or nullopt where none came within `timeout_s`
  // more than the replies take on the wire.
  std::vector<std::optional<Reply>> Read(Register range, double timeout_s);
  // No servo answers a write, so a lost one goes unnoticed.
  void Write(Register place, std::span<const int> values);
  void WriteAll(Register place, int value) { Write(place, std::vector<int>(ids_.size(), value)); }

 private:
  void Put(const Bytes& packet) const;

  int port_;
  double byte_s_;
  Framing framing_;
  Bytes ids_;
};

}  // namespace landfall::drivers::serial
