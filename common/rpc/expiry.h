// Finds when certificates expire, and warns ahead of that time.
#pragma once

#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "common/rpc/credentials.h"
#include "common/rpc/ticker.h"

namespace landfall::rpc {

// The name and help text of the expiry gauge, which both the learner and the workers export.
inline constexpr const char* kExpiryMetric = "credentials_expiry_timestamp_seconds";
inline constexpr const char* kExpiryHelp = "When the certificate in use expires.";

// The earliest expiry in the learner's certificate chain, since all of its certificates must be
// valid.
absl::Time ExpiryOf(const ServerCredentials& credentials);
// The latest expiry among the trusted authorities, since any one of them is enough.
absl::Time ExpiryOf(const ClientCredentials& credentials);

// Logs a warning if `file` expires within 30 days, or has expired.
void WarnOfExpiry(const std::string& file, absl::Time expiry);

// Calls WarnOfExpiry for a long-running service: when the expiry changes, and again each day.
// Thread-safe.
class ExpiryWarning {
 public:
  explicit ExpiryWarning(std::string file);

  void Set(absl::Time expiry) ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const std::string file_;
  absl::Mutex mutex_;
  absl::Time expiry_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
  Ticker ticker_;
};

}  // namespace landfall::rpc
