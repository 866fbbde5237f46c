#include "learner/sum/protocol.h"

namespace landfall::sum {
namespace {

// It is linear, so the checksum of a sum is the sum of its terms' checksums.
uint32_t Checksum(std::span<const uint32_t> words) {
  uint32_t sum = 0;
  uint32_t weight = 1;
  for (const uint32_t word : words.first(words.size() - kCheckWords)) {
    sum += word * weight;
    weight += 2;
  }
  return sum;
}

}  // namespace

void WriteChecks(const Seal& seal, std::span<uint32_t> words) {
  const std::span<uint32_t> checks = words.last(kCheckWords);
  checks[0] = seal.own_partitions;
  checks[1] = seal.own_partitions * seal.tag;
  checks[2] = Checksum(words);
}

bool PassesChecks(const Seal& seal, std::span<const uint32_t> words) {
  const std::span<const uint32_t> checks = words.last(kCheckWords);
  return checks[0] == seal.all_partitions && checks[1] == seal.all_partitions * seal.tag &&
         checks[2] == Checksum(words);
}

}  // namespace landfall::sum
