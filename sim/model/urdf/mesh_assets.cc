#include "sim/model/urdf/mesh_assets.h"

#include <algorithm>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "sim/model/model_files.h"
#include "sim/model/urdf/mesh_checks.h"
#include "sim/model/urdf/mesh_reader.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

// The most faces that MuJoCo accepts in an STL file.
constexpr size_t kMostFaces = 200'000;
// Visual meshes must leave this much of the model's size limit free for the MJCF.
constexpr size_t kMjcfBytes = size_t{4} << 20;
// The limit on the total size of the mesh files that are read. It bounds the time that a conversion
// takes.
constexpr size_t kMostBytesRead = 8 * kMaxModelBytes;

// The result of loading one mesh address, either for collisions or as a visual.
struct Asset {
  // The paths of the mesh's parts among the converted files.
  std::vector<std::string> paths;
  // The repairs to list for each link that uses the mesh.
  std::vector<std::string> repairs;
};

Surface Joined(const std::vector<Surface>& parts) {
  Surface all;
  for (const Surface& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// Keeps each closed part as a solid, and joins all open parts into one more. Open parts are patches
// of one surface, which exporters split by material or by the faces of a CAD model.
std::vector<Surface> Solids(std::vector<Surface> parts) {
  if (parts.size() == 1) return parts;
  std::vector<Surface> solids;
  std::vector<Surface> patches;
  for (Surface& part : parts) (IsClosed(part) ? solids : patches).push_back(std::move(part));
  if (!patches.empty()) solids.push_back(Joined(patches));
  return solids;
}

absl::StatusOr<std::vector<Surface>> ForCollisions(Mesh mesh, Asset& asset) {
  std::vector<Surface> kept;
  for (Surface& solid : Solids(std::move(mesh.parts))) {
    Surface hull = HullOf(CornersOf(solid));
    if (hull.empty()) {
      asset.repairs.emplace_back("a flat part of a collision mesh was left out");
      continue;
    }
    if (hull.size() > kMostFaces)
      return TooMany(hull.size(), "faces in its convex hull", kMostFaces);
    if (IsConcave(solid, hull))
      asset.repairs.emplace_back("a concave collision mesh collides as its convex hull");
    const bool is_large = solid.size() > kMostFaces;
    if (is_large) {
      asset.repairs.push_back(absl::StrCat("a collision mesh of over ", WithCommas(kMostFaces),
                                           " faces is kept only as its convex hull"));
    }
    kept.push_back(std::move(is_large ? hull : solid));
  }
  if (kept.empty()) return Damaged();
  if (kept.size() > 1)
    asset.repairs.emplace_back("each part of a collision mesh became a convex shape of its own");
  return kept;
}

absl::StatusOr<std::vector<Surface>> ForVisuals(const Mesh& mesh) {
  std::vector<Surface> whole = {Joined(mesh.parts)};
  if (whole[0].size() > kMostFaces)
    return absl::ResourceExhaustedError(
        absl::StrCat("has over ", WithCommas(kMostFaces), " faces"));
  if (!HasArea(whole[0]) || CornersOf(whole[0]).size() < 4) return Damaged();
  return whole;
}

// The refusal of a collision mesh, after other meshes have taken so many files and bytes.
absl::Status NoRoomFor(const std::vector<Surface>& parts, size_t other_files, size_t other_bytes) {
  int64_t bytes = 0;
  for (const Surface& part : parts) bytes += std::ssize(BinaryStl(part));
  return absl::ResourceExhaustedError(
      absl::StrCat("does not fit: it has ", WithCommas(std::ssize(parts)),
                   parts.size() == 1 ? " part of " : " parts of ", WithCommas(bytes),
                   " bytes in all, and each part becomes a file; ", ModelLimitsText(),
                   ", of which the MJCF takes one file, and other meshes ", other_files,
                   " files and ", WithCommas(static_cast<int64_t>(other_bytes)), " bytes"));
}

class MeshResolver {
 public:
  MeshResolver(const std::string& file_name, MeshFinder& finder, Repairs& repairs)
      : file_name_(file_name), finder_(finder), repairs_(repairs) {}

  absl::StatusOr<Files> Run(Description& robot) {
    // Collision meshes come first, so that visual meshes are the ones left out if the model reaches
    // its size limit.
    for (const bool collides : {true, false}) {
      for (Link& link : robot.links) ABSL_RETURN_IF_ERROR(Resolve(link, collides));
    }
    return std::move(files_);
  }

 private:
  absl::Status Resolve(Link& link, bool collides) {
    std::vector<Shape>& shapes = collides ? link.collisions : link.visuals;
    for (const Shape& shape : std::exchange(shapes, {})) {
      if (shape.type != "mesh") {
        shapes.push_back(shape);
        continue;
      }
      const auto [known, is_new] = assets_.try_emplace({shape.mesh, collides});
      if (is_new) known->second = Load(shape.mesh, collides);
      const absl::StatusOr<Asset>& asset = known->second;
      if (!asset.ok()) {
        ABSL_RETURN_IF_ERROR(LeaveOut(link, shape, collides, asset.status()));
        continue;
      }
      for (const std::string& repair : asset->repairs) repairs_.Note(repair, link.name);
      for (const std::string& path : asset->paths) shapes.emplace_back(shape).mesh = path;
    }
    return absl::OkStatus();
  }

  absl::Status LeaveOut(Link& link, const Shape& shape, bool collides, const absl::Status& why) {
    if (collides && (absl::IsNotFound(why) || absl::IsResourceExhausted(why))) {
      return ErrorAt(file_name_, shape.line,
                     absl::StrCat("the collision mesh ", PrintableText(shape.mesh, 300),
                                  " of the link ", Quoted(link.name), " ", why.message()));
    }
    link.lacks_collision = link.lacks_collision || collides;
    repairs_.Note(
        absl::StrCat(collides ? "a collision" : "a visual", " mesh that ",
                     absl::IsNotFound(why) ? "is not there" : why.message(), " was left out"),
        link.name);
    return absl::OkStatus();
  }

  absl::StatusOr<Mesh> Read(const std::string& address) {
    ABSL_ASSIGN_OR_RETURN(const fs::path path, finder_.Find(address));
    std::error_code unknown;
    bytes_read_ += std::min<size_t>(fs::file_size(path, unknown), kMaxModelBytes);
    if (bytes_read_ > kMostBytesRead) {
      return absl::ResourceExhaustedError(
          absl::StrCat("is past the ", kMostBytesRead >> 20, " MiB of meshes that are read"));
    }
    return ReadMesh(path);
  }

  // If a COLLADA file cannot be read, tries an STL or OBJ of the same name. Descriptions that were
  // prepared for MuJoCo often have such a copy.
  absl::StatusOr<Mesh> ReadOrCopy(const std::string& address, Asset& asset) {
    absl::StatusOr<Mesh> mesh = Read(address);
    if (mesh.ok() || !absl::EndsWithIgnoreCase(address, ".dae")) return mesh;
    for (const char* extension : {"stl", "STL", "obj", "OBJ"}) {
      absl::StatusOr<Mesh> copy = Read(address.substr(0, address.size() - 3) + extension);
      if (!copy.ok()) continue;
      asset.repairs.emplace_back(
          "a COLLADA mesh that cannot be read was replaced by the STL or OBJ of its name, taken "
          "to be in metres");
      return copy;
    }
    return mesh;
  }

  absl::StatusOr<Asset> Load(const std::string& address, bool collides) {
    Asset asset;
    ABSL_ASSIGN_OR_RETURN(Mesh mesh, ReadOrCopy(address, asset));
    if (mesh.was_turned)
      asset.repairs.emplace_back("a glTF mesh was turned from y up to z up, as RViz turns it");
    ABSL_ASSIGN_OR_RETURN(const std::vector<Surface> surfaces,
                          collides ? ForCollisions(std::move(mesh), asset) : ForVisuals(mesh));
    const size_t files_before = files_.size();
    const size_t bytes_before = bytes_;
    for (const Surface& surface : surfaces) {
      std::optional<std::string> path = Store(BinaryStl(surface), collides);
      if (path) {
        asset.paths.push_back(*std::move(path));
      } else if (collides) {
        return NoRoomFor(surfaces, files_before, bytes_before);
      } else {
        // This has no sizes, so that all visual meshes that are left out share one repair.
        return absl::ResourceExhaustedError(absl::StrCat("does not fit (", ModelLimitsText(), ")"));
      }
    }
    return asset;
  }

  // Adds the file and returns its path, or nullopt if the model has no room for it. Files with
  // equal contents share one path.
  std::optional<std::string> Store(std::string stl, bool collides) {
    if (const auto same = paths_.find(stl); same != paths_.end()) return same->second;
    if (bytes_ + stl.size() + (collides ? 0 : kMjcfBytes) > kMaxModelBytes ||
        files_.size() + 1 >= kMaxModelFiles)
      return std::nullopt;
    bytes_ += stl.size();
    std::string path = absl::StrCat("meshes/", files_.size(), ".stl");
    paths_.emplace(files_.emplace(path, std::move(stl)).first->second, path);
    return path;
  }

  const std::string& file_name_;
  MeshFinder& finder_;
  Repairs& repairs_;
  // The meshes loaded so far, by their address in the URDF and by whether they are for collisions.
  std::map<std::pair<std::string, bool>, absl::StatusOr<Asset>> assets_;
  Files files_;
  // The path of each file in `files_`, by its contents.
  std::map<std::string_view, std::string> paths_;
  size_t bytes_ = 0;
  size_t bytes_read_ = 0;
};

}  // namespace

absl::StatusOr<Files> ResolveMeshes(const std::string& file_name, MeshFinder& finder,
                                    Description& robot, Repairs& repairs) {
  return MeshResolver(file_name, finder, repairs).Run(robot);
}

}  // namespace landfall::sim::urdf
