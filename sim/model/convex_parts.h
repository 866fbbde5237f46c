// A scanned object as a bundle carries it: convex parts in m, about the centre of their bounding
// box, with z up. The file is an OBJ with one object for each part, so any mesh viewer opens it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace landfall::sim {

inline constexpr std::string_view kPartsTitle = "# landfall convex parts; format ";
inline constexpr int kMostConvexParts = 1000;

struct ConvexPart {
  std::vector<std::array<float, 3>> vertices;
  std::vector<std::array<int, 3>> faces;
};

std::string EncodeParts(std::span<const ConvexPart> parts);

// Error messages continue a sentence that starts with the file's name.
absl::StatusOr<std::vector<ConvexPart>> DecodeParts(std::string_view text);

// The mass properties of parts of one density.
struct Solid {
  double volume_m3 = 0;
  std::array<double, 3> centre{};
  // The principal axes as a quaternion w x y z, and the moments about them for a mass of 1 kg.
  std::array<double, 4> axes{};
  std::array<double, 3> unit_inertia{};
};

Solid SolidOf(std::span<const ConvexPart> parts);

}  // namespace landfall::sim
