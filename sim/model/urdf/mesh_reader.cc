#include "sim/model/urdf/mesh_reader.h"

#include <assimp/BaseImporter.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/config.h>
#include <assimp/importerdesc.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <algorithm>
#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>
#include <cmath>
#include <map>
#include <memory>
#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "sim/model/model_files.h"
#include "sim/model/urdf/mesh_checks.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

// A glTF names its files by URIs, in which "%20" is a space.
std::string Unescaped(std::string uri) {
  for (size_t at = uri.find('%'); at != std::string::npos; at = uri.find('%', at + 1)) {
    if (std::string byte; absl::HexStringToBytes(uri.substr(at + 1, 2), &byte))
      uri.replace(at, 3, byte);
  }
  return uri;
}

// The only files that Assimp can open: the mesh, under `name`, and a glTF's buffers.
class MeshFiles final : public Assimp::IOSystem {
 public:
  MeshFiles(const std::string& name, std::string contents, fs::path folder)
      : has_buffers_(name.ends_with(".gltf") || name.ends_with(".glb")),
        folder_(std::move(folder)),
        bytes_(contents.size()) {
    files_[name] = std::move(contents);
  }

  bool Exists(const char* name) const override { return files_.contains(name); }
  [[nodiscard]] char getOsSeparator() const override { return '/'; }

  Assimp::IOStream* Open(const char* name, const char* /*mode*/) override {
    const std::string path = fs::path(Unescaped(name)).lexically_normal();
    if (!files_.contains(path)) {
      if (!has_buffers_ || !IsPlainRelativePath(path) || !absl::EndsWithIgnoreCase(path, ".bin"))
        return nullptr;
      absl::StatusOr<std::string> contents = ReadFile(folder_ / path, kMaxModelBytes - bytes_);
      if (!contents.ok()) return nullptr;
      bytes_ += contents->size();
      files_[path] = *std::move(contents);
    }
    const std::string& contents = files_.at(path);
    return new Assimp::MemoryIOStream(reinterpret_cast<const uint8_t*>(contents.data()),
                                      contents.size());
  }

  void Close(Assimp::IOStream* stream) override { delete stream; }

 private:
  bool has_buffers_;
  fs::path folder_;
  size_t bytes_;
  std::map<std::string, std::string> files_;
};

// Removes all of Assimp's readers but the one for `extension`. Assimp would otherwise try its
// dozens of other readers on a file that the right one refuses.
void KeepOnlyReaderOf(std::string_view extension, Assimp::Importer& importer) {
  for (size_t i = importer.GetImporterCount(); i-- > 0;) {
    Assimp::BaseImporter* reader = importer.GetImporter(i);
    if (absl::StrContains(absl::StrCat(" ", reader->GetInfo()->mFileExtensions, " "),
                          absl::StrCat(" ", extension.substr(1), " ")))
      continue;
    if (importer.UnregisterLoader(reader) == aiReturn_SUCCESS) delete reader;
  }
}

// Removes a byte order mark or trailing bytes, because Assimp recognizes a text STL by its first
// word and a binary STL by its exact length.
void TrimStl(std::string& bytes) {
  if (bytes.starts_with("\xEF\xBB\xBFsolid")) bytes.erase(0, 3);
  if (const std::optional<size_t> faces = FacesOfBinaryStl(bytes)) bytes.resize(84 + 50 * *faces);
}

bool HasValidIndices(const aiMesh* mesh) {
  if (mesh == nullptr || (mesh->mVertices == nullptr && mesh->mNumVertices > 0) ||
      (mesh->mFaces == nullptr && mesh->mNumFaces > 0))
    return false;
  return std::ranges::all_of(std::span(mesh->mFaces, mesh->mNumFaces), [mesh](const aiFace& face) {
    return std::ranges::all_of(std::span(face.mIndices, face.mNumIndices),
                               [mesh](unsigned index) { return index < mesh->mNumVertices; });
  });
}

// Collects the triangles of a scene, each transformed by its node's pose.
class TriangleCollector {
 public:
  TriangleCollector(const aiScene& scene, bool keeps_parts)
      : scene_(scene), keeps_parts_(keeps_parts) {}

  absl::StatusOr<Mesh> Run(bool is_y_up, bool keeps_cloud) {
    const aiMatrix4x4 y_to_z(1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    ABSL_RETURN_IF_ERROR(AddNode(*scene_.mRootNode, is_y_up ? y_to_z : aiMatrix4x4()));
    std::erase_if(parts_, [](const Surface& part) { return part.empty(); });
    if (parts_.empty() && keeps_cloud && !loose_points_.empty())
      return Mesh{.cloud = std::move(loose_points_), .was_turned = is_y_up};
    if (parts_.empty()) parts_.push_back(HullOf(loose_points_));
    if (parts_[0].empty()) return Damaged();
    return Mesh{.parts = std::move(parts_), .was_turned = is_y_up};
  }

 private:
  absl::Status AddNode(const aiNode& node, const aiMatrix4x4& parent) {
    const aiMatrix4x4 pose = parent * node.mTransformation;
    if (keeps_parts_ || parts_.empty()) parts_.emplace_back();
    for (const unsigned index : std::span(node.mMeshes, node.mNumMeshes)) {
      if (index >= scene_.mNumMeshes) return Damaged();
      ABSL_RETURN_IF_ERROR(AddMesh(*scene_.mMeshes[index], pose));
    }
    for (const aiNode* child : std::span(node.mChildren, node.mNumChildren))
      ABSL_RETURN_IF_ERROR(AddNode(*child, pose));
    return absl::OkStatus();
  }

  absl::Status AddMesh(const aiMesh& mesh, const aiMatrix4x4& pose) {
    faces_ += std::max(mesh.mNumFaces, mesh.mNumVertices / 3);
    if (faces_ > kMostFacesRead) {
      return mesh.mNumFaces >= mesh.mNumVertices / 3
                 ? TooMany(faces_, "or more faces", kMostFacesRead)
                 : TooMany(3 * faces_, "or more vertices", 3 * kMostFacesRead);
    }
    std::vector<Point> points;
    points.reserve(mesh.mNumVertices);
    for (const aiVector3D& vertex : std::span(mesh.mVertices, mesh.mNumVertices)) {
      const aiVector3D placed = pose * vertex;
      // MuJoCo accepts coordinates up to 2^30. The comparison also refuses NaN.
      if (!(placed.Length() < 1e9)) return Damaged("a vertex is not a number, or is too far out");
      points.push_back({placed.x, placed.y, placed.z});
    }
    const size_t before = parts_.back().size();
    const size_t second = pose.Determinant() < 0 ? 2 : 1;
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      parts_.back().push_back({points[face.mIndices[0]], points[face.mIndices[second]],
                               points[face.mIndices[3 - second]]});
    }
    if (parts_.back().size() == before)
      loose_points_.insert(loose_points_.end(), points.begin(), points.end());
    return absl::OkStatus();
  }

  const aiScene& scene_;
  bool keeps_parts_;
  size_t faces_ = 0;
  std::vector<Surface> parts_;
  std::vector<Point> loose_points_;
};

}  // namespace

absl::StatusOr<Mesh> ReadMesh(const fs::path& path, bool keeps_cloud) {
  std::error_code unknown;
  if (const size_t bytes = fs::file_size(path, unknown); bytes > kMaxModelBytes && !unknown) {
    return absl::ResourceExhaustedError(
        absl::StrCat("has ", WithCommas(static_cast<int64_t>(bytes)), " bytes (the limit is ",
                     kMaxModelBytes >> 20, " MiB)"));
  }
  absl::StatusOr<std::string> contents = ReadFile(path, kMaxModelBytes);
  if (!contents.ok()) return absl::PermissionDeniedError("cannot be opened");
  if (contents->starts_with("version https://git-lfs"))
    return absl::DataLossError("is a pointer that `git lfs pull` has not replaced");
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".stl") TrimStl(*contents);
  if (contents->starts_with("\xEF\xBB\xBFply")) contents->erase(0, 3);
  ABSL_RETURN_IF_ERROR(CheckBeforeReading(extension, *contents));

  const std::string name = "mesh" + extension;
  Assimp::Importer importer;
  KeepOnlyReaderOf(extension, importer);
  importer.SetIOHandler(
      std::make_unique<MeshFiles>(name, *std::move(contents), path.parent_path()).release());
  // RViz and MoveIt apply a COLLADA file's unit, and keep its axes whichever it says is up.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  // Otherwise Assimp makes up a shape for a file that has none.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene = importer.ReadFile(name, 0);
  // The indices are checked here, because Assimp's own validation also refuses a file for its
  // materials or its cameras.
  if (scene == nullptr || scene->mRootNode == nullptr)
    return Damaged(PrintableText(std::string(importer.GetErrorString()).substr(0, 200)));
  if (!std::ranges::all_of(std::span(scene->mMeshes, scene->mNumMeshes), HasValidIndices))
    return Damaged("a face has a vertex that the file lacks");
  scene = importer.ApplyPostProcessing(aiProcess_Triangulate);
  if (scene == nullptr) return Damaged();

  return TriangleCollector(*scene, extension == ".obj")
      .Run(extension.starts_with(".gl"), keeps_cloud);
}

}  // namespace landfall::sim::urdf
