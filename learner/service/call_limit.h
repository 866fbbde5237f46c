#pragma once

#include <atomic>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace landfall::learner {

// Limits how many calls of one kind are in progress at once. Thread-safe.
class CallLimit {
 public:
  struct Leave {
    void operator()(CallLimit* limit) const { --limit->calls_; }
  };
  // A call counts towards the limit for as long as it holds its Slot.
  using Slot = std::unique_ptr<CallLimit, Leave>;

  // `kind` names the calls in the error message, as a plural noun such as "watchers".
  CallLimit(int most, const char* kind) : most_(most), kind_(kind) {}

  absl::StatusOr<Slot> Enter() {
    Slot slot(this);
    if (++calls_ <= most_) return slot;
    return absl::ResourceExhaustedError(
        absl::StrCat("the learner serves at most ", WithCommas(most_), " ", kind_, " at once"));
  }

 private:
  const int most_;
  const char* const kind_;
  std::atomic<int> calls_ = 0;
};

}  // namespace landfall::learner
