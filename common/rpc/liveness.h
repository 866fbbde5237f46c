// Tells a peer that is gone from one that is behind a slow link.
//
// An HTTP/2 ping cannot tell them apart: it waits behind all the data in the buffers on its way,
// and gRPC gives the connection up when the ping is late, even while data arrives. So pings get as
// long as the data could take, and streams that must notice a loss soon watch for silence instead.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/rpc/ticker.h"

namespace landfall::rpc {

// The lowest bandwidth for one connection that the timeouts allow for.
inline constexpr int kSlowestBitsPerSecond = 100'000;
// The largest message on a stream that is watched for silence.
inline constexpr size_t kPieceBytes = size_t{128} << 10;

inline constexpr absl::Duration kHeartbeatInterval = absl::Seconds(1);
// When a worker has been silent for this long, its units are also given to other workers. That
// costs little if the worker is alive.
inline constexpr absl::Duration kBriefSilence = absl::Seconds(3);
// A stream that has been silent for this long is ended. One piece takes less time than this on the
// slowest link.
inline constexpr absl::Duration kLongestSilence = absl::Seconds(15);
// Silence is counted in ticks, so that a process that was suspended does not blame its peer when it
// resumes.
inline constexpr absl::Duration kSilenceTick = absl::Milliseconds(250);

// How long `bytes` take on the slowest link.
absl::Duration LongestTransfer(size_t bytes);

// gRPC's channel arguments for the pings of a connection that carries up to `transfer_bytes`.
std::vector<std::pair<std::string, int>> PingArguments(size_t transfer_bytes);

// Calls `cancel` once nothing has been heard for kLongestSilence. Thread-safe.
class SilenceWatch {
 public:
  explicit SilenceWatch(std::function<void()> cancel);

  void Reset() { ticks_ = 0; }

  // Returns the stream's `status`, or an Unavailable error with the reason if this watch cancelled
  // the stream.
  absl::Status Explain(const absl::Status& status) const;

 private:
  std::atomic<int> ticks_ = 0;
  std::atomic<bool> has_cancelled_ = false;
  Ticker ticker_;
};

}  // namespace landfall::rpc
