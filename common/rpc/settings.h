#pragma once

namespace landfall::rpc {

// Raised when a learner and a worker would no longer compute the same thing from a message.
inline constexpr int kProtocolVersion = 4;

// Above the limit of a unit, and those of a model, demonstrations and a warm start together.
inline constexpr int kMaxMessageBytes = 384 << 20;

// Of the units that one worker has open.
inline constexpr int kMostCapacity = 8192;

// Both ends ping a quiet connection, and give it up when nothing comes back. gRPC's own threads
// answer, so a busy process stays alive and a frozen or cut-off one does not.
inline constexpr int kPingIntervalMs = 1000;
inline constexpr int kPingTimeoutMs = 3000;
// gRPC times pings out by this argument, which its public headers do not name.
inline constexpr const char* kPingTimeoutArgument = "grpc.http2.ping_timeout_ms";

}  // namespace landfall::rpc
