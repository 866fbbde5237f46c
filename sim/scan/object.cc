#include "sim/scan/object.h"

#include <coacd.h>

#include <Eigen/Eigenvalues>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/files.h"
#include "common/base/packed.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "sim/model/convex_parts.h"
#include "sim/model/model_files.h"
#include "sim/scan/repair.h"

namespace landfall::sim::scan {
namespace {

// Part of the cache's key. Change it with CoACD's version or its settings.
constexpr std::string_view kRecipe = "coacd 1.0.14; 1";
// The densities in kg/m3 that the box around an object may have, from a balloon to lead.
constexpr double kLeastDensity = 0.5;
constexpr double kMostDensity = 12'000;
// Without a mass, a mesh up to the first length is in m, and one from the second on is in mm.
constexpr double kLongestInMetres = 2.5;
constexpr double kShortestInMillimetres = 100;
// An object stands on the ground if it is within this share of its height from it.
constexpr double kStandingGap = 0.03;
// Tolerances, as shares of the longest side.
constexpr double kUsualTolerance = 1.0 / 300;
constexpr double kFinestTolerance = 1.0 / 1000;
// The finest tolerance, in standard deviations of the scan's noise.
constexpr double kNoiseTolerance = 3;
// As a share of the tolerance.
constexpr double kThinnestPart = 0.01;
// Merging parts takes time in the square of their number.
constexpr size_t kMostMergedParts = 64;

// The sides of a box with the vertices' principal axes that holds them, the shortest first.
Eigen::Vector3d PrincipalSides(std::span<const Point> vertices) {
  Eigen::Matrix3Xd points =
      Eigen::Map<const Eigen::Matrix3Xf>(vertices[0].data(), 3, std::ssize(vertices))
          .cast<double>();
  points.colwise() -= Eigen::Vector3d(points.rowwise().mean());
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes;
  points = axes.computeDirect(points.lazyProduct(points.transpose())).eigenvectors().transpose() *
           points;
  return points.rowwise().maxCoeff() - points.rowwise().minCoeff();
}

// Judges by the size or the density, in which inches are too near centimetres to be told apart.
absl::StatusOr<std::string> LikeliestUnit(const proto::SceneObject& object,
                                          const IndexedMesh& mesh) {
  const double longest = BoundsOf(mesh.vertices).Longest();
  if (!object.has_mass_kg()) {
    if (longest <= kLongestInMetres) return "m";
    if (longest >= kShortestInMillimetres) return "mm";
    return absl::InvalidArgumentError(absl::StrFormat(
        "is %.3g units long, which could be m, cm or mm; give its `unit`, or its longest side as "
        "`size_m`",
        longest));
  }
  const double volume = PrincipalSides(mesh.vertices).prod();
  for (const char* unit : {"m", "mm", "cm"}) {
    const double density = object.mass_kg() / (volume * std::pow(MetresIn(unit), 3));
    if (density >= kLeastDensity && density <= kMostDensity) return unit;
  }
  return absl::InvalidArgumentError(absl::StrFormat(
      "is %.3g units long, and in none of m, cm and mm does %g kg give it a plausible density; "
      "give its `unit`, or its longest side as `size_m`",
      longest, object.mass_kg()));
}

// A guess is refused if the object's position stands it on the ground in another unit alone.
absl::StatusOr<std::string> UnitOf(const proto::SceneObject& object, const IndexedMesh& mesh) {
  if (object.has_unit()) return object.unit();
  ABSL_ASSIGN_OR_RETURN(std::string likeliest, LikeliestUnit(object, mesh));
  if (object.position_m_size() != 3 || object.has_parent()) return likeliest;
  const Bounds bounds = BoundsOf(mesh.vertices);
  for (const char* unit : {"cm", "in"}) {
    const double height_m = MetresIn(unit) * bounds.Side(2);
    if (unit == likeliest || std::abs(object.position_m(2) / height_m - 0.5) > kStandingGap)
      continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "is %.3g units long, which suggests %s, but its position_m stands it on the ground with "
        "`unit: %s`; give its `unit`",
        bounds.Longest(), likeliest, unit));
  }
  return likeliest;
}

// Brings the mesh to metres, about the centre of its bounding box.
void Rescale(double scale, IndexedMesh& mesh) {
  const Bounds bounds = BoundsOf(mesh.vertices);
  for (Point& vertex : mesh.vertices) {
    for (size_t i = 0; i < 3; ++i)
      vertex[i] = static_cast<float>(
          scale * (vertex[i] - std::midpoint<double>(bounds.low[i], bounds.high[i])));
  }
}

// The search for cuts is far shallower than CoACD's default, which takes minutes for a bowl.
std::vector<coacd::Mesh> RunCoacd(const coacd::Mesh& input, double threshold,
                                  bool wraps_in_voxels) {
  const auto run = [&](bool merges) {
    return coacd::CoACD(input, threshold, /*max_convex_hull=*/-1, wraps_in_voxels ? "on" : "off",
                        /*prep_resolution=*/75, /*sample_resolution=*/2000, /*mcts_nodes=*/7,
                        /*mcts_iteration=*/21, /*mcts_max_depth=*/1, /*pca=*/false, merges);
  };
  const std::vector<coacd::Mesh> pieces = run(/*merges=*/false);
  return pieces.size() > 1 && pieces.size() <= kMostMergedParts ? run(/*merges=*/true) : pieces;
}

std::vector<ConvexPart> Decompose(IndexedMesh mesh, double tolerance_m) {
  const bool is_closed = OrientIfClosed(mesh);
  coacd::Mesh input;
  for (const auto& [x, y, z] : mesh.vertices) input.vertices.push_back({x, y, z});
  for (size_t at = 0; at < mesh.indices.size(); at += 3)
    std::copy_n(&mesh.indices[at], 3, input.indices.emplace_back().begin());
  // CoACD scales the longest side to 2.
  const double threshold = std::min(1.0, 2 * tolerance_m / BoundsOf(mesh.vertices).Longest());
  std::vector<coacd::Mesh> pieces;
  try {
    pieces = RunCoacd(input, threshold, /*wraps_in_voxels=*/!is_closed);
  } catch (const std::runtime_error&) {
    // A closed surface may still pass through itself.
    pieces = RunCoacd(input, threshold, /*wraps_in_voxels=*/true);
  }
  std::vector<ConvexPart> parts;
  for (const coacd::Mesh& piece : pieces) {
    ConvexPart part{.faces = piece.indices};
    for (const auto& vertex : piece.vertices)
      std::ranges::copy(vertex, part.vertices.emplace_back().begin());
    // MuJoCo refuses a sliver.
    if (part.faces.size() >= 4 && PrincipalSides(part.vertices)[0] > kThinnestPart * tolerance_m &&
        SolidOf({&part, 1}).volume_m3 > 1e-13)
      parts.push_back(std::move(part));
  }
  return parts;
}

std::filesystem::path CacheFile(const IndexedMesh& mesh, double tolerance_m) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache == nullptr && home == nullptr) return {};
  return (cache != nullptr ? std::filesystem::path(cache)
                           : std::filesystem::path(home) / ".cache") /
         "landfall/scans" /
         Sha256Hex(absl::StrCat(kRecipe, NumberText(tolerance_m), Packed(mesh.vertices),
                                Packed(mesh.indices)));
}

absl::StatusOr<std::vector<ConvexPart>> PartsOf(const IndexedMesh& mesh, double tolerance_m) {
  const std::filesystem::path file = CacheFile(mesh, tolerance_m);
  if (auto known = DecodeParts(ReadFile(file, kMaxModelBytes).value_or("")); known.ok())
    return known;
  std::vector<ConvexPart> parts = Decompose(mesh, tolerance_m);
  if (parts.empty()) return absl::InvalidArgumentError("encloses no volume");
  if (std::ssize(parts) > kMostConvexParts) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "needs %d convex parts at a tolerance_m of %.2g, and the limit is %d; raise tolerance_m",
        parts.size(), tolerance_m, kMostConvexParts));
  }
  // The cut comes out the same each time, so a cache that cannot be written only costs time.
  if (!file.empty()) WriteFileAtomically(file, EncodeParts(parts)).IgnoreError();
  return parts;
}

absl::StatusOr<IndexedMesh> ReadInMetres(const proto::SceneObject& object,
                                         std::vector<std::string>& notes) {
  ABSL_ASSIGN_OR_RETURN(const Scan scan, ReadScan(object.mesh(0), object.up()));
  if (scan.surface.empty())
    return absl::InvalidArgumentError(
        "has points but no faces; reconstruct its surface first, as MeshLab's Poisson filter does");
  if (scan.resolution() > kFinestTolerance * BoundsOf(scan).Longest())
    return absl::InvalidArgumentError(
        "lies too far from its origin for float32, as map coordinates do; move it to the origin");
  IndexedMesh mesh = Weld(scan.surface);
  const int specks = DropSpecks(mesh);
  if (mesh.vertices.empty() ||
      PrincipalSides(mesh.vertices)[0] <= 1e-5 * PrincipalSides(mesh.vertices)[2])
    return absl::InvalidArgumentError("is flat; an object needs a volume");
  if (object.size_m().empty()) {
    ABSL_ASSIGN_OR_RETURN(const std::string unit, UnitOf(object, mesh));
    Rescale(MetresIn(unit), mesh);
    notes.push_back("read in " + unit);
  } else {
    Rescale(object.size_m(0) / BoundsOf(mesh.vertices).Longest(), mesh);
  }
  const Bounds bounds = BoundsOf(mesh.vertices);
  notes.push_back(
      absl::StrFormat("%.3g by %.3g by %.3g m", bounds.Side(0), bounds.Side(1), bounds.Side(2)));
  if (bounds.Longest() < 1e-3 || bounds.Longest() > 1000)
    return absl::InvalidArgumentError(absl::StrCat(
        "is ", notes.back(), "; its longest side must be from 0.001 to 1,000 m, so check `unit`"));
  if (specks > 0) notes.push_back(absl::StrCat("specks dropped: ", specks));
  return mesh;
}

}  // namespace

absl::StatusOr<Result> TakeInObject(const proto::SceneObject& object) {
  Result result;
  ABSL_ASSIGN_OR_RETURN(IndexedMesh mesh, ReadInMetres(object, result.notes));
  const double longest = BoundsOf(mesh.vertices).Longest();
  const double wanted =
      object.has_tolerance_m() ? object.tolerance_m() : std::max(1e-3, kUsualTolerance * longest);
  if (wanted < kFinestTolerance * longest)
    return absl::InvalidArgumentError(
        absl::StrFormat("is %.3g m long, so tolerance_m must be at least %.2g", longest,
                        kFinestTolerance * longest));
  // A coarse tolerance is for the concavities. It must not wear the whole shape down.
  const auto detail = static_cast<float>(std::min(wanted, longest / 50));
  if (const int holes = CloseHoles(detail, mesh); holes > 0)
    result.notes.push_back(absl::StrCat("holes closed: ", holes));
  // Parts that followed what is left of the noise would be thousands.
  const double tolerance_m = std::max(wanted, kNoiseTolerance * Smooth(detail, mesh));
  if (tolerance_m > wanted)
    result.notes.push_back(
        absl::StrFormat("noisy, so cut with a tolerance of %.2g m", tolerance_m));
  Simplify(detail / 3, mesh);
  if (mesh.indices.empty()) return absl::InvalidArgumentError("encloses no volume");
  if (Thicken(detail / 2, mesh)) result.notes.emplace_back("open, so taken as a thin wall");
  ABSL_ASSIGN_OR_RETURN(const std::vector<ConvexPart> parts, PartsOf(mesh, tolerance_m));
  result.notes.push_back(absl::StrCat("convex parts: ", parts.size()));
  result.file = EncodeParts(parts);
  return result;
}

}  // namespace landfall::sim::scan
