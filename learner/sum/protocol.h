// What a learner and its child process landfall-sum say to each other.
//
// The child's standard input is a socket for SumMessages. Its standard output is a file of
// AllReduce::kChannels regions, which both map. Its arguments are its rank, the size of the group
// and a network interface.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "learner/ppo/all_reduce.h"

namespace landfall::sum {

// Only the pages that are used take memory.
inline constexpr size_t kRegionBytes = size_t{1} << 30;
inline constexpr size_t kSharedBytes = kRegionBytes * ppo::AllReduce::kChannels;

// What every member expects of a sum.
struct Seal {
  // Differs from one sum to the next, and between members that are not in step.
  uint32_t tag = 0;
  // How many partitions this member holds, and all members together.
  uint32_t own_partitions = 0;
  uint32_t all_partitions = 0;
};

struct Message {
  enum class Kind : uint8_t {
    // From the child, while the group forms: `size` bytes in the first region, for all members. The
    // answer is of the same kind, with the bytes of all members there.
    kGather,
    kFormed,
    // From the parent: add up `size` words of a channel's region. The child answers in kind.
    kSum,
    // From the child, which then ends.
    kFailed,
  };

  Kind kind = Kind::kFailed;
  int channel = 0;
  size_t size = 0;
  Seal seal;
  std::array<char, 200> reason{};
};

// After a member has died, UCC may report success for a sum that it has not made. So each sum ends
// with this many words of checks, which are added up with the rest.
inline constexpr size_t kCheckWords = 3;

// `words` are this member's terms, with room for the checks.
void WriteChecks(const Seal& seal, std::span<uint32_t> words);
// Whether `words` are a whole sum, of all partitions, and of this sum's terms alone.
bool PassesChecks(const Seal& seal, std::span<const uint32_t> words);

}  // namespace landfall::sum
