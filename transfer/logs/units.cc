#include "transfer/logs/units.h"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace landfall::transfer {
namespace {

// The exponents of angle, length, force and time.
using Dimension = std::array<int, 4>;
constexpr Dimension kAngle = {1, 0, 0, 0};
constexpr Dimension kLength = {0, 1, 0, 0};
constexpr Dimension kForce = {0, 0, 1, 0};
constexpr Dimension kTime = {0, 0, 0, 1};
constexpr Dimension kMoment = {0, 1, 1, 0};
constexpr Dimension kAngularVelocity = {1, 0, 0, -1};
constexpr Dimension kSpeed = {0, 1, 0, -1};

constexpr double kInch = 0.0254;
constexpr double kKilogramForce = 9.80665;
constexpr double kPoundForce = 0.45359237 * kKilogramForce;

struct Unit {
  double factor = 1;
  Dimension dimension{};
};

// The known units by their spellings in lower case. Case can be ignored, since no robot's log is in
// meganewtons or nanometres.
const std::map<std::string, Unit, std::less<>>& KnownUnits() {
  static const auto& words = *new auto([] {
    std::map<std::string, Unit, std::less<>> all;
    for (const auto& [spellings, unit] : std::vector<std::pair<const char*, Unit>>{
             {"rad rads radian radians", {1, kAngle}},
             {"mrad", {1e-3, kAngle}},
             {"deg degs degree degrees ° º", {kTurn / 360, kAngle}},
             {"mdeg", {kTurn / 360e3, kAngle}},
             {"rev revs revolution revolutions turn turns", {kTurn, kAngle}},
             {"m meter meters metre metres", {1, kLength}},
             {"cm", {1e-2, kLength}},
             {"mm millimeter millimeters millimetre millimetres", {1e-3, kLength}},
             {"um", {1e-6, kLength}},
             {"in inch inches", {kInch, kLength}},
             {"ft foot feet", {12 * kInch, kLength}},
             {"n newton newtons", {1, kForce}},
             {"mn", {1e-3, kForce}},
             {"kn", {1e3, kForce}},
             {"kg kgf", {kKilogramForce, kForce}},
             {"lbf", {kPoundForce, kForce}},
             {"ozf", {kPoundForce / 16, kForce}},
             {"s sec secs second seconds", {1, kTime}},
             {"ms msec millis millisecond milliseconds", {1e-3, kTime}},
             {"us usec micros microsecond microseconds", {1e-6, kTime}},
             {"ns nsec nanos nanosecond nanoseconds", {1e-9, kTime}},
             {"min minute minutes", {60, kTime}},
             {"h hour hours", {3600, kTime}},
             {"nm", {1, kMoment}},
             {"ncm", {1e-2, kMoment}},
             {"mnm nmm", {1e-3, kMoment}},
             {"knm", {1e3, kMoment}},
             {"kgcm kgfcm", {kKilogramForce / 100, kMoment}},
             {"lbin inlb", {kPoundForce * kInch, kMoment}},
             {"lbft ftlb", {kPoundForce * 12 * kInch, kMoment}},
             {"ozin", {kPoundForce / 16 * kInch, kMoment}},
             {"radps", {1, kAngularVelocity}},
             {"dps degps", {kTurn / 360, kAngularVelocity}},
             {"rpm", {kTurn / 60, kAngularVelocity}},
             {"mps", {1, kSpeed}},
             {"mmps", {1e-3, kSpeed}}}) {
      for (const std::string_view word : absl::StrSplit(spellings, ' ')) all.emplace(word, unit);
    }
    return all;
  }());
  return words;
}

// Parses a product or quotient of known units. With `time_divides`, a unit of time is always in the
// denominator, so that "deg_s" means "deg/s".
std::optional<Unit> Parse(std::string_view text, bool time_divides = false) {
  const std::string spaced = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"µ", "u"},
                                                                               {"μ", "u"},
                                                                               {"·", " "},
                                                                               {"⋅", " "},
                                                                               {"/", " per "},
                                                                               {"^-1", " ~ "},
                                                                               {"-1", " ~ "},
                                                                               {"⁻¹", " ~ "}});
  const std::vector<std::string_view> words =
      absl::StrSplit(spaced, absl::ByAnyChar(" *._-"), absl::SkipEmpty());
  if (words.empty() || words.back() == "per") return std::nullopt;
  Unit product;
  bool divides = false;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0 && words[i] == "per") {
      divides = true;
      continue;
    }
    const auto found = KnownUnits().find(words[i]);
    if (found == KnownUnits().end()) return std::nullopt;
    const Unit& unit = found->second;
    const bool is_inverse = i + 1 < words.size() && words[i + 1] == "~";
    const bool is_below = divides || is_inverse || (time_divides && unit.dimension == kTime);
    product.factor *= is_below ? 1 / unit.factor : unit.factor;
    for (size_t k = 0; k < unit.dimension.size(); ++k)
      product.dimension[k] += is_below ? -unit.dimension[k] : unit.dimension[k];
    if (is_inverse) ++i;
  }
  return product;
}

}  // namespace

std::optional<double> FactorToSi(std::string_view unit, std::string_view si) {
  if (unit == si) return 1;
  const std::optional<Unit> wanted = Parse(si);
  const std::optional<Unit> given =
      Parse(unit, wanted && (wanted->dimension == kAngularVelocity || wanted->dimension == kSpeed));
  if (!given) return std::nullopt;
  if (!wanted) return given->factor == 1 ? std::optional(1.0) : std::nullopt;
  // A plain angle unit on a velocity means that unit per second, so "deg" is read as "deg/s".
  if (given->dimension == wanted->dimension ||
      (given->dimension == kAngle && wanted->dimension == kAngularVelocity))
    return given->factor / wanted->factor;
  return std::nullopt;
}

bool IsUnit(std::string_view text) {
  constexpr std::array<std::string_view, 13> kDeviceUnits = {
      "%",     "pct",   "percent", "tick", "ticks", "counts", "pulses",
      "steps", "volts", "amps",    "ma",   "mv",    "lsb"};
  return Parse(text) || std::ranges::count(kDeviceUnits, absl::AsciiStrToLower(text)) > 0;
}

std::string ExampleUnits(std::string_view si) {
  const std::map<std::string_view, const char*> examples = {
      {"s", "s, ms, us, ns or min"},
      {"rad", "rad, mrad, deg or rev"},
      {"rad/s", "rad/s, deg/s, rev/s or rpm"},
      {"N m", "N m, mN m, N mm, kgf cm or lbf in"},
      {"m", "m, cm, mm or in"},
      {"m/s", "m/s, mm/s or in/s"},
      {"N", "N, mN, kN, kgf or lbf"}};
  if (const auto found = examples.find(si); found != examples.end()) return found->second;
  return si.empty() || si == "1" ? "the model's own unit" : std::string(si);
}

}  // namespace landfall::transfer
