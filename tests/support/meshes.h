// Meshes whose shape is known, written as OBJ files.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "common/base/random.h"

namespace landfall {

struct Scanning {
  // The file's units in a metre, and where its origin lies.
  double units = 1;
  double offset_m = 0;
  double noise_m = 0;
  double lost_share = 0;
};

// The surface that a profile of radii and heights sweeps about the z axis.
inline std::string Revolved(const std::vector<std::array<double, 2>>& profile, int sections,
                            const Scanning& scanning = {}) {
  Random random(1);
  std::string text;
  for (const auto& [radius, height] : profile) {
    for (int section = 0; section < sections; ++section) {
      const double angle = 2 * std::numbers::pi * (section + 0.5) / sections;
      text += "v";
      for (const double value : {radius * std::cos(angle), radius * std::sin(angle), height}) {
        const double noise = radius > 0 ? scanning.noise_m * random.Normal() : 0;
        absl::StrAppendFormat(&text, " %.7f", scanning.units * (value + noise + scanning.offset_m));
      }
      text += "\n";
    }
  }
  for (int ring = 0; ring + 1 < std::ssize(profile); ++ring) {
    for (int section = 0; section < sections; ++section) {
      const int own = 1 + ring * sections + section;
      const int next = 1 + ring * sections + (section + 1) % sections;
      if (random.Uniform() >= scanning.lost_share)
        absl::StrAppendFormat(&text, "f %d %d %d %d\n", own, next, next + sections, own + sections);
    }
  }
  return text;
}

// An upright box with a square base. Without its `underside`, it is as a scan of it would be.
inline std::string SquareBox(double side, double height, bool underside = true,
                             const Scanning& scanning = {}) {
  const double corner = side / std::numbers::sqrt2;
  std::vector<std::array<double, 2>> profile = {{corner, 0}, {corner, height}, {0, height}};
  if (underside) profile.insert(profile.begin(), {0, 0});
  return Revolved(profile, 4, scanning);
}

}  // namespace landfall
