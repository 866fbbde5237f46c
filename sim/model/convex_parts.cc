#include "sim/model/convex_parts.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace landfall::sim {
namespace {

constexpr size_t kMostPartVertices = 10'000;

// Adds a line `v` or `f` to a part. `first` is the file's number of the part's first vertex.
bool AddPartLine(std::span<const std::string_view> words, int first, ConvexPart& part) {
  if (words.size() != 4 || part.vertices.size() > kMostPartVertices) return false;
  if (words[0] == "v") {
    auto& vertex = part.vertices.emplace_back();
    for (size_t i = 0; i < 3; ++i) {
      if (!absl::SimpleAtof(words[i + 1], &vertex[i]) || !(std::abs(vertex[i]) < 1e4)) return false;
    }
    return true;
  }
  auto& face = part.faces.emplace_back();
  for (size_t i = 0; i < 3; ++i) {
    if (!absl::SimpleAtoi(words[i + 1], &face[i]) || face[i] < first ||
        face[i] - first >= std::ssize(part.vertices))
      return false;
    face[i] -= first;
  }
  return words[0] == "f";
}

// The integrals of 1, x and x x^T over a volume.
struct VolumeMoments {
  void AddTetrahedron(const std::array<std::array<double, 3>, 4>& corners) {
    std::array<double, 3> sum{};
    std::array<std::array<double, 3>, 3> edges{};
    for (const auto& corner : corners) mju_addTo3(sum.data(), corner.data());
    for (size_t i = 0; i < 3; ++i) mju_sub3(edges[i].data(), corners[i].data(), corners[3].data());
    mju_cross(edges[0].data(), edges[0].data(), edges[1].data());
    const double size = std::abs(mju_dot3(edges[0].data(), edges[2].data())) / 6;
    volume += size;
    mju_addToScl3(first.data(), sum.data(), size / 4);
    for (size_t i = 0; i < second.size(); ++i) {
      double products = sum[i / 3] * sum[i % 3];
      for (const auto& corner : corners) products += corner[i / 3] * corner[i % 3];
      second[i] += size / 20 * products;
    }
  }

  double volume = 0;
  std::array<double, 3> first{};
  std::array<double, 9> second{};
};

}  // namespace

std::string EncodeParts(std::span<const ConvexPart> parts) {
  std::string text = absl::StrCat(kPartsTitle, "1\n");
  size_t first = 1;
  for (size_t i = 0; i < parts.size(); ++i) {
    absl::StrAppend(&text, "o part", i, "\n");
    for (const auto& [x, y, z] : parts[i].vertices)
      absl::StrAppendFormat(&text, "v %.9g %.9g %.9g\n", x, y, z);
    for (const auto& [a, b, c] : parts[i].faces)
      absl::StrAppend(&text, "f ", first + a, " ", first + b, " ", first + c, "\n");
    first += parts[i].vertices.size();
  }
  return text;
}

absl::StatusOr<std::vector<ConvexPart>> DecodeParts(std::string_view text) {
  if (!absl::ConsumePrefix(&text, kPartsTitle))
    return absl::InvalidArgumentError("does not hold the convex parts that landfall-scan writes");
  std::vector<ConvexPart> parts;
  int first = 1;
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::vector<std::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(" \r"), absl::SkipEmpty());
    if (++number == 1) {
      if (words.size() == 1 && words[0] == "1") continue;
      return absl::InvalidArgumentError("has convex parts of a newer format; upgrade Landfall");
    }
    if (words.empty()) continue;
    if (words[0] == "o" && std::ssize(parts) < kMostConvexParts) {
      if (!parts.empty()) first += static_cast<int>(parts.back().vertices.size());
      parts.emplace_back();
    } else if (parts.empty() || !AddPartLine(words, first, parts.back())) {
      return absl::InvalidArgumentError(absl::StrCat("is damaged in line ", number));
    }
  }
  const auto has_volume = [](const ConvexPart& part) { return SolidOf({&part, 1}).volume_m3 > 0; };
  if (parts.empty() || !std::ranges::all_of(parts, has_volume))
    return absl::InvalidArgumentError("is damaged: a part has no volume");
  return parts;
}

Solid SolidOf(std::span<const ConvexPart> parts) {
  VolumeMoments moments;
  for (const ConvexPart& part : parts) {
    const auto corner = [&part](int index) {
      const auto [x, y, z] = part.vertices[index];
      return std::array<double, 3>{x, y, z};
    };
    // A convex part is the union of the tetrahedra from one of its vertices to its faces.
    for (const auto& [a, b, c] : part.faces)
      moments.AddTetrahedron({corner(a), corner(b), corner(c), corner(0)});
  }
  Solid solid{.volume_m3 = moments.volume};
  if (moments.volume == 0) return solid;
  mju_scl3(solid.centre.data(), moments.first.data(), 1 / moments.volume);
  // The principal axes of the inertia are those of the covariance. MuJoCo's eigensolver has an
  // absolute tolerance, so it gets a matrix with a trace of 1.
  std::array<double, 9> covariance{};
  for (size_t i = 0; i < covariance.size(); ++i)
    covariance[i] = moments.second[i] / moments.volume - solid.centre[i / 3] * solid.centre[i % 3];
  const double trace = covariance[0] + covariance[4] + covariance[8];
  for (double& value : covariance) value /= trace;
  std::array<double, 9> vectors{};
  mju_eig3(solid.unit_inertia.data(), vectors.data(), solid.axes.data(), covariance.data());
  for (double& moment : solid.unit_inertia) moment = trace * (1 - moment);
  return solid;
}

}  // namespace landfall::sim
