#pragma once

namespace landfall::rpc {

// Increase this when a learner and a worker or replica would no longer compute the same thing from
// a message.
inline constexpr int kProtocolVersion = 12;

// The largest message. It exceeds the size limit of a unit, and the sum of the limits of a model,
// demonstrations and a warm start.
inline constexpr int kMaxMessageBytes = 384 << 20;

// The most units that one worker may have open at a time.
inline constexpr int kMostCapacity = 8192;

// Limits on the calls that a learner has in progress. Each kind of long-running call has its own
// limit, so that it cannot take the threads that other calls need.
inline constexpr int kMostWatchers = 1000;
inline constexpr int kMostSubmissions = 256;
inline constexpr int kMostFetches = 256;
inline constexpr int kMostStops = 256;
inline constexpr int kMostReplicas = 255;

}  // namespace landfall::rpc
