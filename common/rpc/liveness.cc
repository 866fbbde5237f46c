#include "common/rpc/liveness.h"

#include <grpc/impl/channel_arg_names.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace landfall::rpc {

absl::Duration LongestTransfer(size_t bytes) {
  return absl::Seconds(8.0 * static_cast<double>(bytes) / kSlowestBitsPerSecond);
}

std::vector<std::pair<std::string, int>> PingArguments(size_t transfer_bytes) {
  constexpr int kPingIntervalMs = 5000;
  constexpr int kTcpTimeoutMs = 60'000;
  // In this time the slowest link empties over 20 MB of buffers, which is more than a tunnel has.
  constexpr absl::Duration kLongestPing = absl::Minutes(30);
  const auto ping_ms = static_cast<int>(absl::ToInt64Milliseconds(
      std::min(kLongestSilence + LongestTransfer(transfer_bytes), kLongestPing)));
  return {
      {GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs},
      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
      // gRPC makes this the socket's TCP_USER_TIMEOUT, which finds a machine that has vanished.
      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kTcpTimeoutMs},
      // gRPC's public headers name neither of these. Settings wait behind data as pings do.
      {"grpc.http2.ping_timeout_ms", ping_ms},
      {"grpc.http2.settings_timeout", ping_ms},
  };
}

SilenceWatch::SilenceWatch(std::function<void()> cancel)
    : ticker_(kSilenceTick, [this, cancel = std::move(cancel)] {
        if (++ticks_ * kSilenceTick >= kLongestSilence && !has_cancelled_.exchange(true)) cancel();
      }) {}

absl::Status SilenceWatch::Explain(const absl::Status& status) const {
  if (!has_cancelled_ || !absl::IsCancelled(status)) return status;
  return absl::UnavailableError(
      absl::StrCat("it sent nothing for ", absl::FormatDuration(kLongestSilence)));
}

}  // namespace landfall::rpc
