#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>

namespace landfall {

// Labels that give each use of a seed its own random stream. Changing a value changes every result.
enum class Purpose : uint8_t {
  kTrainingEpisode = 1,
  kEvaluationEpisode = 2,
  kExploration = 3,
  kFirstEpisodeLength = 4,
  kInitialWeights = 5,
  kShuffle = 6,
  kEvaluationPhysics = 7,
  kDemonstrations = 8,
};

// A counter-based generator: its n-th number is a hash (SplitMix64's) of a key and n. Streams are
// derived by key, as in Random(seed).Fork(purpose).Fork(env).Fork(episode), so no draw depends on
// how many were made elsewhere, or by which thread.
class Random {
 public:
  explicit Random(uint64_t seed) : key_(Mix(seed + kIncrement)) {}

  // An independent stream, which does not depend on what was drawn from this one.
  [[nodiscard]] Random Fork(uint64_t label) const { return Random(key_ ^ Mix(label)); }
  [[nodiscard]] Random Fork(Purpose purpose) const { return Fork(static_cast<uint64_t>(purpose)); }

  // A label for Fork that is the same in every build (FNV-1a).
  static constexpr uint64_t Label(std::string_view name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
    return hash;
  }

  uint64_t Bits() { return Mix(key_ + ++counter_ * kIncrement); }

  // A uniform value in [0, 1).
  double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }

  // A uniform integer in [0, bound). The modulo bias is bound / 2^64.
  uint64_t Below(uint64_t bound) { return Bits() % bound; }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  // The value after `last` in a Gaussian AR(1) process, whose stationary standard deviation is
  // `deviation` and whose successive values have the given `correlation`.
  double Wander(double last, double deviation, double correlation) {
    return correlation * last + deviation * std::sqrt(1 - correlation * correlation) * Normal();
  }

  // Standard normal values, by the Box-Muller transform.
  void FillNormal(std::span<float> values) {
    for (size_t i = 0; i < values.size(); i += 2) {
      const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - Uniform())));
      const auto angle = static_cast<float>(2 * std::numbers::pi * Uniform());
      values[i] = radius * std::cos(angle);
      if (i + 1 < values.size()) values[i + 1] = radius * std::sin(angle);
    }
  }

  // A Fisher-Yates shuffle. Unlike std::shuffle, it gives the same order with every standard
  // library.
  template <typename T>
  void Shuffle(std::span<T> values) {
    for (size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[Below(i)]);
  }

 private:
  static constexpr uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static constexpr uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t key_;
  uint64_t counter_ = 0;
};

}  // namespace landfall
