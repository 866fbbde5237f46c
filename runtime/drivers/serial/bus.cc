#include "runtime/drivers/serial/bus.h"

#include <fcntl.h>
#include <linux/serial.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/drive/error.h"
#include "runtime/drive/timing.h"
#include "runtime/drivers/base/options.h"

namespace landfall::drivers::serial {
namespace {

// The most that a reply has beside its data.
constexpr int kFrameBytes = 11;

speed_t SpeedOf(int baud) {
  const std::map<int, speed_t> speeds = {
      {57'600, B57600},      {115'200, B115200},    {500'000, B500000},   {1'000'000, B1000000},
      {2'000'000, B2000000}, {3'000'000, B3000000}, {4'000'000, B4000000}};
  if (speeds.contains(baud)) return speeds.at(baud);
  std::vector<std::string> known;
  known.reserve(speeds.size());
  for (const auto& [rate, speed] : speeds) known.push_back(std::to_string(rate));
  throw drive::BadInput("--option baud: " + std::to_string(baud) + " is not one of " +
                        Listed(known));
}

int OpenPort(const std::string& path, speed_t speed) {
  const int port = open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  termios settings{};
  bool is_set = port >= 0 && tcgetattr(port, &settings) == 0;
  cfmakeraw(&settings);
  settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(CSTOPB | CRTSCTS);
  is_set = is_set && cfsetspeed(&settings, speed) == 0 && tcsetattr(port, TCSANOW, &settings) == 0;
  if (!is_set) {
    const std::string reason = errno == ENOTTY ? "it is not a serial port" : std::strerror(errno);
    close(port);
    throw drive::BadInput("cannot open the port " + path + ": " + reason);
  }
  // FTDI's adapters otherwise hold each reply back for up to 16 ms.
  if (serial_struct adapter{}; ioctl(port, TIOCGSERIAL, &adapter) == 0) {
    adapter.flags |= ASYNC_LOW_LATENCY;
    ioctl(port, TIOCSSERIAL, &adapter);
  }
  return port;
}

}  // namespace

Bus::Bus(const std::string& port, int baud, Framing framing, Bytes ids)
    : port_(OpenPort(port, SpeedOf(baud))),
      byte_s_(10.0 / baud),
      framing_(framing),
      ids_(std::move(ids)) {}

Bus::~Bus() {
  if (Claim()) ioctl(port_, TIOCNXCL);
  close(port_);
}

void Bus::Exclude() const { ioctl(port_, TIOCEXCL); }

bool Bus::Claim() const { return flock(port_, LOCK_EX | LOCK_NB) == 0; }

// A packet that cannot be written is lost as it could be on the wire, and the silence stops the
// robot.
void Bus::Put(const Bytes& packet) const {
  std::ignore = write(port_, packet.data(), packet.size());
}

void Bus::Write(Register place, std::span<const int> values) {
  Put(SyncWrite(framing_, place.address, place.size, ids_, values));
}

std::vector<std::optional<Reply>> Bus::Read(Register range, double timeout_s) {
  // A late reply to an earlier request must not pass for a fresh one.
  tcflush(port_, TCIFLUSH);
  Put(SyncRead(framing_, range.address, range.size, ids_));
  std::vector<std::optional<Reply>> replies(ids_.size());
  Bytes received;
  const double end_s = drive::Now() + timeout_s +
                       byte_s_ * static_cast<double>(ids_.size()) * (range.size + kFrameBytes);
  while (!std::ranges::all_of(replies, &std::optional<Reply>::has_value)) {
    pollfd waited{.fd = port_, .events = POLLIN};
    const auto left_ms = static_cast<int>(std::ceil(1000 * (end_s - drive::Now())));
    if (left_ms <= 0 || poll(&waited, 1, left_ms) <= 0) break;
    std::array<uint8_t, 512> chunk{};
    const ssize_t size = read(port_, chunk.data(), chunk.size());
    if (size <= 0) break;
    received.insert(received.end(), chunk.begin(), chunk.begin() + size);
    while (std::optional<Reply> reply = framing_.take_reply(received)) {
      const auto id = std::ranges::find(ids_, reply->id);
      if (id != ids_.end() && std::ssize(reply->data) == range.size)
        replies[id - ids_.begin()] = std::move(reply);
    }
  }
  return replies;
}

}  // namespace landfall::drivers::serial
