#include "sim/scan/scan_file.h"

#include <Eigen/Core>
#include <array>
#include <filesystem>
#include <map>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/csv/reader.h"
#include "sim/model/urdf/mesh_checks.h"
#include "sim/model/urdf/mesh_reader.h"

namespace landfall::sim::scan {
namespace {

constexpr size_t kMostCloudPoints = 20'000'000;

using Columns = std::array<size_t, 3>;

// The axis that a column's title names, without a unit after it. CloudCompare starts with "//X".
std::optional<size_t> AxisNamed(std::string_view title) {
  static const std::map<std::string, size_t> kAxes = {
      {"x", 0}, {"easting", 0},   {"y", 1},     {"northing", 1},
      {"z", 2}, {"elevation", 2}, {"height", 2}};
  title = absl::StripPrefix(title, "//");
  const auto found =
      kAxes.find(absl::AsciiStrToLower(title.substr(0, title.find_first_of(" _(["))));
  return found == kAxes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Columns> NamedColumns(csv::Reader::Cells cells) {
  Columns columns{};
  for (size_t axis = 0; axis < columns.size(); ++axis) {
    columns[axis] = std::ranges::find(cells, std::optional(axis), AxisNamed) - cells.begin();
    if (columns[axis] == cells.size()) return std::nullopt;
  }
  return columns;
}

bool StartsWithPoint(csv::Reader::Cells cells) {
  return cells.size() >= 3 && std::ranges::all_of(cells.first(3), [](std::string_view cell) {
           double number = 0;
           return absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number);
         });
}

// The points are taken relative to the first, since map coordinates are too large for float32.
absl::StatusOr<Scan> ReadCloudText(const std::string& path) try {
  csv::Reader reader(path);
  std::optional<Columns> named;
  if (!reader.FindHeader([&named](csv::Reader::Cells cells) {
        named = NamedColumns(cells);
        return named || StartsWithPoint(cells);
      }))
    return absl::InvalidArgumentError(
        "has no header that names x, y and z, and no line that starts with three numbers");
  if (!named) reader.TreatHeaderAsRow(std::vector<std::string>(reader.header().size(), "x y z"));
  const Columns columns = named.value_or(Columns{0, 1, 2});
  Scan scan;
  std::optional<Eigen::Vector3d> origin;
  size_t points = 0;
  while (reader.NextRow()) {
    Eigen::Vector3d point;
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double> number = reader.TryNumber(columns[axis]);
      point[axis] = number ? *number : reader.Number(columns[axis]);
    }
    // Depth cameras write NaN where they see nothing.
    if (!(point.norm() < 1e12)) continue;
    if (!origin) origin = point;
    if (++points > kMostCloudPoints) continue;
    Eigen::Map<Eigen::Vector3f>(scan.cloud.emplace_back().data()) = (point - *origin).cast<float>();
  }
  if (!origin) return absl::InvalidArgumentError("has no points");
  if (points > kMostCloudPoints) return urdf::TooMany(points, "points", kMostCloudPoints);
  return scan;
} catch (const csv::Error& error) {
  return absl::InvalidArgumentError(absl::StrCat("cannot be read: ", error.what()));
}

absl::StatusOr<urdf::Mesh> ReadScannedMesh(const std::string& path) {
  absl::StatusOr<urdf::Mesh> mesh = urdf::ReadMesh(path, /*keeps_cloud=*/true);
  if (!absl::IsResourceExhausted(mesh.status())) return mesh;
  return absl::ResourceExhaustedError(
      absl::StrCat(mesh.status().message(),
                   "; decimate it, as MeshLab or Blender can, and save it as one part"));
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
    ABSL_ASSIGN_OR_RETURN(urdf::Mesh mesh, ReadScannedMesh(path));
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

bool Bounds::Touches(const Bounds& other, float gap) const {
  return std::ranges::all_of(std::array<size_t, 3>{0, 1, 2}, [&](size_t i) {
    return low[i] <= other.high[i] + gap && other.low[i] <= high[i] + gap;
  });
}

Bounds BoundsOf(std::span<const Point> points) {
  Bounds bounds;
  for (const Point& point : points) bounds.Add(point);
  return bounds;
}

Bounds BoundsOf(const Scan& scan) {
  Bounds bounds = BoundsOf(scan.cloud);
  for (const Triangle& face : scan.surface) {
    for (const Point& corner : face) bounds.Add(corner);
  }
  return bounds;
}

}  // namespace landfall::sim::scan
