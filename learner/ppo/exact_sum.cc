#include "learner/ppo/exact_sum.h"

#include <array>
#include <atomic>
#include <cmath>
#include <limits>

namespace landfall::ppo {
namespace {

constexpr int kDigitBits = 15;
constexpr int kLowestBit = -120;
// The last word counts the terms that do not fit.
constexpr int kDigits = kExactSumWords - 1;
static_assert(int64_t{kMostExactTerms} << kDigitBits <= int64_t{1} << 31);

constexpr std::array<double, kDigits + 1> kDigitUnits = [] {
  std::array<double, kDigits + 1> units{0x1p-120};
  for (int i = 1; i <= kDigits; ++i) units[i] = units[i - 1] * (1 << kDigitBits);
  return units;
}();

}  // namespace

void AddExactly(double term, size_t index, std::span<uint32_t> words) {
  const auto add = [digits = words.subspan(index * kExactSumWords)](int place, int32_t digit) {
    std::atomic_ref(digits[place]).fetch_add(digit, std::memory_order_relaxed);
  };
  if (!(std::abs(term) < kDigitUnits.back())) {
    add(kDigits, 1);
    return;
  }
  while (std::abs(term) >= kDigitUnits.front()) {
    const int place = (std::ilogb(term) - kLowestBit) / kDigitBits;
    const auto digit = static_cast<int32_t>(term / kDigitUnits[place]);
    add(place, digit);
    term -= digit * kDigitUnits[place];
  }
}

double ExactSum(size_t index, std::span<const uint32_t> words) {
  const std::span<const uint32_t> digits = words.subspan(index * kExactSumWords);
  if (digits[kDigits] != 0) return std::numeric_limits<double>::quiet_NaN();
  // From the top, so that terms which cancel do so before anything is rounded.
  double sum = 0;
  for (int place = kDigits; place-- > 0;)
    sum += static_cast<int32_t>(digits[place]) * kDigitUnits[place];
  return sum;
}

}  // namespace landfall::ppo
