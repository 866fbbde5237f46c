#include "learner/ppo/gradient_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "learner/ppo/cpu/kernels.h"
#include "learner/ppo/exact_sum.h"
#include "learner/ppo/wide.h"

namespace landfall::ppo {
namespace {

constexpr std::array kLossFields = {&LossSums::rows, &LossSums::loss, &LossSums::drift,
                                    &LossSums::clipped, &LossSums::imitation};

// The scale puts a tensor's bound at 2^26. The next gradient may then be 16 times as large before
// 31 bits might overflow, or 128 times as small before too few are left.
constexpr int kAimedBits = 26;
constexpr int kLeastBits = 19;
constexpr int kMostBits = 30;

int BestExponent(double bound) { return std::clamp(kAimedBits - std::ilogb(bound), -120, 100); }

LANDFALL_WIDE void AddWords(const uint32_t* terms, std::span<uint32_t> sums) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += terms[i];
}

}  // namespace

GradientSum::ThreadsTerm::ThreadsTerm(const GradientSum& sum)
    : words(sum.words()),
      sum_(sum),
      largest_(sum.exponents_.size()),
      bounds_(sum.exponents_.size()) {}

void GradientSum::ThreadsTerm::Add(int tensor, int64_t offset, std::span<const float> values) {
  const float largest = cpu::BestKernels().round({values.data(), std::ssize(values),
                                                  std::ldexp(1.0F, sum_.exponents_[tensor]),
                                                  &words[offset], !is_empty});
  if (std::isnan(largest) || largest > largest_[tensor]) largest_[tensor] = largest;
}

void GradientSum::ThreadsTerm::End(const LossSums& sums, bool ends_piece) {
  const std::span<uint32_t> scalars = std::span(words).subspan(sum_.packing_.size());
  if (std::exchange(is_empty, false)) std::ranges::fill(scalars, 0);
  for (const auto field : kLossFields) of_piece_.*field += sums.*field;
  for (size_t i = 0; i < bounds_.size(); ++i) bounds_[i] += std::exchange(largest_[i], 0);
  if (!ends_piece) return;
  size_t index = 0;
  for (const auto field : kLossFields)
    AddExactly(std::exchange(of_piece_.*field, 0), index++, scalars);
  for (double& bound : bounds_) AddExactly(std::exchange(bound, 0), index++, scalars);
}

GradientSum::GradientSum(const Packing& packing, const ParallelFor& parallel_for)
    : packing_(packing), parallel_for_(parallel_for), exponents_(packing.tensors.size()) {}

size_t GradientSum::words() const {
  return packing_.size() + (kLossFields.size() + packing_.tensors.size()) * kExactSumWords;
}

void GradientSum::Clear() {
  for (auto& [thread, term] : terms_.all()) term.is_empty = true;
}

GradientSink::Term& GradientSum::OfThisThread() { return terms_.Get(*this); }

void GradientSum::Write(std::span<uint32_t> words) {
  const auto write = [&](int64_t offset, int64_t size) {
    const std::span<uint32_t> sum = words.subspan(offset, size);
    std::ranges::fill(sum, 0);
    for (const auto& [thread, term] : terms_.all()) {
      if (!term.is_empty) AddWords(&term.words[offset], sum);
    }
  };
  packing_.ForEachBlock(parallel_for_, [&](int index) {
    write(packing_.blocks[index].offset, packing_.blocks[index].size);
  });
  write(packing_.size(), std::ssize(words) - packing_.size());
}

double GradientSum::Bound(size_t tensor, std::span<const uint32_t> words) const {
  return ExactSum(kLossFields.size() + tensor, words.subspan(packing_.size()));
}

LossSums GradientSum::Loss(std::span<const uint32_t> words) const {
  LossSums sums;
  for (size_t i = 0; i < kLossFields.size(); ++i)
    sums.*kLossFields[i] = ExactSum(i, words.subspan(packing_.size()));
  for (size_t i = 0; i < exponents_.size(); ++i) {
    if (const double bound = Bound(i, words); std::isnan(bound)) sums.loss = bound;
  }
  return sums;
}

bool GradientSum::Fits(std::span<const uint32_t> words) const {
  for (size_t i = 0; i < exponents_.size(); ++i) {
    const double bound = Bound(i, words);
    if (!(bound > 0) || exponents_[i] == BestExponent(bound)) continue;
    const int bits = std::ilogb(bound) + exponents_[i];
    if (bits < kLeastBits || bits > kMostBits) return false;
  }
  return true;
}

void GradientSum::Rescale(std::span<const uint32_t> words) {
  for (size_t i = 0; i < exponents_.size(); ++i) {
    if (const double bound = Bound(i, words); bound > 0) exponents_[i] = BestExponent(bound);
  }
}

}  // namespace landfall::ppo
