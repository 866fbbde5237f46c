#include "common/sim/urdf/meshes.h"

#include <cstdlib>
#include <cstring>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "common/base/packed.h"
#include "common/sim/model_files.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHeaderBytes = 84;
constexpr size_t kFaceBytes = 50;
// MuJoCo's limit.
constexpr size_t kMostFaces = 200'000;

std::vector<fs::path> Candidates(std::string_view address, const fs::path& folder) {
  absl::ConsumePrefix(&address, "file://");
  if (!absl::ConsumePrefix(&address, "package://") && !absl::ConsumePrefix(&address, "model://"))
    return {folder / address, folder.parent_path() / address};
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(address, absl::MaxSplits('/', 1));
  std::vector<fs::path> above = {folder};
  while (above.back().has_relative_path()) above.push_back(above.back().parent_path());
  std::vector<fs::path> candidates;
  candidates.reserve(2 * above.size());
  for (const fs::path& parent : above) candidates.push_back(parent / address);
  for (const auto& [variable, inside] :
       {std::pair("ROS_PACKAGE_PATH", ""), std::pair("AMENT_PREFIX_PATH", "share")}) {
    const char* list = std::getenv(variable);
    for (const std::string_view root :
         absl::StrSplit(list != nullptr ? list : "", ':', absl::SkipEmpty()))
      candidates.push_back(fs::path(root) / inside / address);
  }
  // The package's folder is often renamed.
  for (const fs::path& parent : above) candidates.push_back(parent / parts.second);
  return candidates;
}

std::optional<fs::path> Find(const std::string& address, const fs::path& folder) {
  std::error_code missing;
  for (const fs::path& candidate : Candidates(address, folder)) {
    for (const char* extension : {".stl", ".STL", ".obj", ".OBJ"}) {
      fs::path sibling = fs::path(candidate).replace_extension(extension);
      const bool is_other_format = absl::AsciiStrToLower(candidate.extension().string()) == ".dae";
      if (is_other_format && fs::is_regular_file(sibling, missing)) return sibling;
    }
    if (fs::is_regular_file(candidate, missing)) return candidate;
  }
  return std::nullopt;
}

// MuJoCo reads only binary STL.
std::string BinaryOfText(std::string_view text) {
  std::string binary(kHeaderBytes, 0);
  std::vector<float> face(3);
  int expected = 0;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    if (expected == 0) {
      expected = word == "vertex" ? 3 : 0;
      continue;
    }
    --expected;
    if (!absl::SimpleAtof(word, &face.emplace_back())) return "";
    if (face.size() < 12) continue;
    absl::StrAppend(&binary, Packed(face), std::string(2, 0));
    face.resize(3);
  }
  const auto faces = static_cast<uint32_t>((binary.size() - kHeaderBytes) / kFaceBytes);
  std::memcpy(&binary[kHeaderBytes - sizeof(faces)], &faces, sizeof(faces));
  return binary;
}

size_t FacesOfBinary(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) return 0;
  const size_t faces =
      Unpacked<uint32_t>(bytes.substr(kHeaderBytes - sizeof(uint32_t), sizeof(uint32_t)))[0];
  return bytes.size() == kHeaderBytes + faces * kFaceBytes ? faces : 0;
}

}  // namespace

absl::StatusOr<MeshFile> LoadMesh(const std::string& address, const fs::path& urdf) {
  const std::optional<fs::path> path = Find(address, urdf.parent_path());
  if (!path) return absl::NotFoundError("is not there");
  MeshFile mesh{absl::AsciiStrToLower(path->extension().string())};
  if (mesh.extension != ".stl" && mesh.extension != ".obj")
    return absl::UnimplementedError("is neither STL nor OBJ");
  ABSL_ASSIGN_OR_RETURN(mesh.contents, ReadFile(*path, kMaxModelBytes));
  if (mesh.extension == ".obj") {
    int vertices = 0;
    for (const std::string_view line : absl::StrSplit(mesh.contents, '\n'))
      vertices += line.starts_with("v ") || line.starts_with("v\t") ? 1 : 0;
    if (vertices < 4) return absl::UnimplementedError("is damaged or flat");
    return mesh;
  }
  if (FacesOfBinary(mesh.contents) == 0) mesh.contents = BinaryOfText(mesh.contents);
  const size_t faces = FacesOfBinary(mesh.contents);
  if (faces < 4) return absl::UnimplementedError("is damaged or flat");
  if (faces > kMostFaces) return absl::UnimplementedError("has over 200,000 faces");
  return mesh;
}

}  // namespace landfall::sim::urdf
