#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace landfall::ppo {

// Adds up arrays of integers over all the learners that share an update, modulo 2^32. Every learner
// must start the same sums in the same order. One sum can be under way on each channel.
class AllReduce {
 public:
  static constexpr int kChannels = 2;

  virtual ~AllReduce() = default;

  // Where this learner puts its terms for the next sum, and finds the total afterwards.
  virtual std::span<uint32_t> Buffer(int channel, size_t words) = 0;
  // Start and Wait throw if the sum cannot be completed.
  virtual void Start(int channel) = 0;
  virtual void Wait(int channel) = 0;
};

// For a learner that works alone, whose terms are the total.
class SoleLearner final : public AllReduce {
 public:
  std::span<uint32_t> Buffer(int channel, size_t words) override {
    buffers_[channel].resize(words);
    return buffers_[channel];
  }
  void Start(int /*channel*/) override {}
  void Wait(int /*channel*/) override {}

 private:
  std::array<std::vector<uint32_t>, kChannels> buffers_;
};

}  // namespace landfall::ppo
