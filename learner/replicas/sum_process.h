#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "common/base/child_process.h"
#include "learner/ppo/all_reduce.h"
#include "learner/sum/protocol.h"

namespace landfall::learner {

// This learner's membership of one group, whose sums go through a landfall-sum process. After any
// failure it is of no more use. It belongs to one thread, which must outlive it.
class SumProcess final : public ppo::AllReduce {
 public:
  struct Membership {
    int rank = 0;
    int size = 0;
    std::string interface;
    // Takes this member's bytes, and returns those of all members in the order of their ranks.
    std::function<absl::StatusOr<std::string>(std::string_view)> gather;
    // Is asked many times a second during a wait, and ends the wait with an error.
    std::function<absl::Status(double waiting_seconds)> check;
  };

  explicit SumProcess(Membership membership) : membership_(std::move(membership)) {}
  ~SumProcess() override;

  // Starts the process, and returns once every member has done so.
  absl::Status Form();

  // Members that differ in `update` or in the hash of their weights fail their first sum.
  void BeginUpdate(int64_t update, std::string_view weights_sha256, int own_partitions,
                   int all_partitions);

  std::span<uint32_t> Buffer(int channel, size_t words) override;
  void Start(int channel) override;
  void Wait(int channel) override;

  // Why Start or Wait threw, if one did.
  [[nodiscard]] const absl::Status& failure() const { return failure_; }
  // The time spent in Wait since BeginUpdate.
  [[nodiscard]] double waited_seconds() const { return waited_seconds_; }
  // The bytes of the sums that were started last.
  [[nodiscard]] size_t open_bytes() const { return sizeof(uint32_t) * (words_[0] + words_[1]); }

 private:
  absl::Status Spawn();
  absl::Status Send(const sum::Message& message) const;
  // The wait began at `since`, on the clock of SteadySeconds.
  absl::StatusOr<sum::Message> Receive(double since);
  void ThrowIfFailed(const absl::Status& status);

  Membership membership_;
  int socket_ = -1;
  std::byte* shared_ = nullptr;
  std::optional<ChildProcess> process_;
  sum::Seal seal_;
  std::array<size_t, kChannels> words_{};
  std::array<bool, kChannels> is_open_{};
  absl::Status failure_;
  double waited_seconds_ = 0;
};

}  // namespace landfall::learner
