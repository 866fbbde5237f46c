#include "sim/scan/scan_file.h"

#include <array>
#include <filesystem>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "sim/model/urdf/mesh_reader.h"

namespace landfall::sim::scan {
namespace {

constexpr size_t kMostCloudBytes = size_t{1} << 30;

std::optional<std::array<double, 3>> ParsePoint(std::string_view line) {
  // A comma is a decimal one where something else separates the numbers.
  const bool has_other_separator = line.find_first_of(";\t") != std::string_view::npos ||
                                   (absl::StrContains(line, ' ') && !absl::StrContains(line, ", "));
  const std::string plain = absl::StrReplaceAll(line, {{",", has_other_separator ? "." : " "}});
  const std::vector<std::string_view> words =
      absl::StrSplit(plain, absl::ByAnyChar(" \t;\""), absl::SkipEmpty());
  std::array<double, 3> point{};
  for (size_t i = 0; i < point.size(); ++i) {
    if (i >= words.size() || !absl::SimpleAtod(words[i], &point[i])) return std::nullopt;
  }
  return point;
}

// The points are taken relative to the first, since map coordinates are too large for float32.
absl::StatusOr<Scan> ReadCloudText(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, kMostCloudBytes);
  if (!text.ok())
    return absl::InvalidArgumentError(absl::StrCat("cannot be read: ", text.status().message()));
  Scan scan;
  std::optional<std::array<double, 3>> origin;
  int number = 0;
  for (std::string_view line : absl::StrSplit(absl::StripPrefix(*text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    const std::optional<std::array<double, 3>> point = ParsePoint(line);
    // Titles and headers may come before the points.
    if (!point && origin && line.find_first_not_of(",;") != std::string_view::npos &&
        !line.starts_with('#'))
      return absl::InvalidArgumentError(absl::StrCat("has ", Quoted(line), " in line ", number,
                                                     ", which does not start with x, y and z"));
    // Depth cameras write NaN where they see nothing.
    if (!point || !(std::abs((*point)[0] + (*point)[1] + (*point)[2]) < 1e12)) continue;
    if (!origin) origin = point;
    Point& added = scan.cloud.emplace_back();
    for (size_t i = 0; i < 3; ++i) added[i] = static_cast<float>((*point)[i] - (*origin)[i]);
  }
  if (origin) return scan;
  return absl::InvalidArgumentError(
      "has no line that starts with x, y and z; save it as UTF-8 text");
}

}  // namespace

absl::StatusOr<Scan> ReadScan(const std::string& path, const std::string& up) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  Scan scan;
  bool was_turned = false;
  if (extension == ".xyz" || extension == ".csv" || extension == ".txt") {
    ABSL_ASSIGN_OR_RETURN(scan, ReadCloudText(path));
  } else {
    ABSL_ASSIGN_OR_RETURN(urdf::Mesh mesh, urdf::ReadMesh(path, /*keeps_cloud=*/true));
    for (const Surface& part : mesh.parts)
      scan.surface.insert(scan.surface.end(), part.begin(), part.end());
    scan.cloud = std::move(mesh.cloud);
    was_turned = mesh.was_turned;
  }
  const auto settle = [&](Point& point) {
    const auto [x, y, z] = point;
    if (up == "y" && !was_turned) point = {x, -z, y};
    if (up == "z" && was_turned) point = {x, z, -y};
    scan.farthest = std::max({scan.farthest, std::abs(x), std::abs(y), std::abs(z)});
  };
  std::ranges::for_each(scan.cloud, settle);
  for (Triangle& face : scan.surface) std::ranges::for_each(face, settle);
  return scan;
}

double MetresIn(const std::string& unit) {
  if (unit == "in") return 0.0254;
  if (unit == "cm") return 0.01;
  return unit == "mm" ? 0.001 : 1;
}

void Bounds::Add(const Point& point) {
  for (size_t i = 0; i < 3; ++i) {
    low[i] = std::min(low[i], point[i]);
    high[i] = std::max(high[i], point[i]);
  }
}

Bounds BoundsOf(std::span<const Point> points) {
  Bounds bounds;
  for (const Point& point : points) bounds.Add(point);
  return bounds;
}

}  // namespace landfall::sim::scan
