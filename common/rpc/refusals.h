#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "common/telemetry/metrics.h"

namespace landfall::rpc {

// Counts the calls of one kind of client that a learner turns away. Clients retry, so it logs each
// reason at most once in 10 s. Thread-safe.
class Refusals {
 public:
  // `role` is "worker", "replica" or "user". Each of the `reasons` gets a counter that starts at 0.
  Refusals(telemetry::Metrics& metrics, std::string role,
           std::initializer_list<const char*> reasons);

  // `reason` must be one of the constructor's. `address` is empty if it is unknown.
  void Note(const std::string& reason, std::string_view address, const absl::Status& refusal)
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  struct Tally {
    prometheus::Counter* count = nullptr;
    absl::Time next_log = absl::InfinitePast();
  };

  const std::string role_;
  telemetry::SeriesGroup series_;
  absl::Mutex mutex_;
  std::map<std::string, Tally> tallies_ ABSL_GUARDED_BY(mutex_);
};

// The calls that a learner refuses for their tokens, by the kind of client. Thread-safe.
class TokenRefusals {
 public:
  explicit TokenRefusals(telemetry::Metrics& metrics);

  // `method` is as for Authorize.
  void Note(std::string_view method, const absl::Status& refusal);

 private:
  Refusals workers_;
  Refusals replicas_;
  Refusals users_;
};

}  // namespace landfall::rpc
