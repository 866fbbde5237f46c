// Sums of real numbers that do not depend on the order of their terms. A sum is a row of integer
// digits with no carries between them, so two sums are added word by word, as an all-reduce does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace landfall::ppo {

inline constexpr size_t kExactSumWords = 20;
inline constexpr int kMostExactTerms = 1 << 16;

// Adds a term to the sum numbered `index` among `words`. Several threads may do so at once. Bits
// below 2^-120 are dropped.
void AddExactly(double term, size_t index, std::span<uint32_t> words);

// NaN if any term was not finite, or was 2^165 or more in size.
double ExactSum(size_t index, std::span<const uint32_t> words);

}  // namespace landfall::ppo
