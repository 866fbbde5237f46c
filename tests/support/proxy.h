#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace landfall {

// Forwards TCP connections from a free loopback port to another, and breaks them on request.
class Proxy {
 public:
  // What is sent either way arrives `delay` later.
  explicit Proxy(int target_port, std::chrono::milliseconds delay = {});
  ~Proxy();

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  // These act on the connections that are open now; new ones work.
  void Cut() { ++cuts_; }
  // They stay open, and whatever is sent into them vanishes.
  void BlackHole() { ++black_holes_; }

 private:
  void Serve();
  void Forward(int client);

  int target_port_;
  std::chrono::milliseconds delay_;
  int listener_;
  int port_ = 0;
  std::atomic<int> cuts_ = 0;
  std::atomic<int> black_holes_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread thread_;
};

// A socket connected to a loopback port, or -1.
int ConnectToLoopback(int port);

}  // namespace landfall
