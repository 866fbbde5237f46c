#include "sim/model/scans.h"

#include <google/protobuf/text_format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/child_process.h"
#include "common/base/files.h"
#include "common/base/sha256.h"
#include "sim/model/convex_parts.h"
#include "sim/model/model_files.h"
#include "sim/model/terrain.h"

namespace landfall::sim {
namespace {

namespace fs = std::filesystem;

constexpr int kLongestScanMinutes = 20;
constexpr size_t kMostScanMemory = size_t{8} << 30;

// Python is not beside Landfall's programs, so the PATH is searched too.
absl::StatusOr<fs::path> ScanProgram() {
  std::vector<fs::path> candidates = {SiblingProgram("landfall-scan")};
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder :
       absl::StrSplit(folders != nullptr ? folders : "", ':', absl::SkipEmpty()))
    candidates.push_back(fs::path(folder) / "landfall-scan");
  for (const fs::path& candidate : candidates) {
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return absl::NotFoundError(
      "needs the program landfall-scan, which `make install` installs; put it on the PATH");
}

// Runs landfall-scan. Its output is a line of notes, an empty line and the file; or else a message.
absl::StatusOr<std::string> RunScan(const char* kind, const google::protobuf::Message& request) {
  ABSL_ASSIGN_OR_RETURN(const fs::path program, ScanProgram());
  std::string text;
  if (!google::protobuf::TextFormat::PrintToString(request, &text))
    return absl::InternalError("cannot be described to landfall-scan");
  const int output = memfd_create("landfall-scan", MFD_CLOEXEC);
  if (output < 0) return absl::ErrnoToStatus(errno, "cannot start landfall-scan");
  const absl::Cleanup closer = [output] { close(output); };
  ABSL_ASSIGN_OR_RETURN(ChildProcess child,
                        ChildProcess::Start({program, kind, text},
                                            {.output = output, .memory_bytes = kMostScanMemory}));
  const std::optional<int> status = child.Wait(absl::Minutes(kLongestScanMinutes));
  ABSL_ASSIGN_OR_RETURN(std::string written,
                        ReadFile(absl::StrCat("/proc/self/fd/", output), kMaxModelBytes));
  if (status == 0) return written;
  if (status == 2) return absl::InvalidArgumentError(written);
  return absl::InvalidArgumentError(
      absl::StrCat("could not be taken in: landfall-scan ",
                   status ? absl::StrCat("ended with the status ", *status)
                          : absl::StrCat("took over ", kLongestScanMinutes, " minutes"),
                   "; raise tolerance_m, or repair the mesh in a mesh editor"));
}

bool FileStartsWith(const fs::path& path, std::string_view title) {
  std::string start(title.size(), 0);
  std::error_code missing;
  return fs::is_regular_file(path, missing) &&
         std::ifstream(path).read(start.data(), std::ssize(start)) && start == title;
}

// The name has the contents' hash, so scans of one name do not clash, and a run's own copy keeps
// its name when it is read again.
void AddScanFile(std::string contents, const char* extension, std::string& path,
                 proto::Bundle& bundle) {
  const std::string hash = "-" + Sha256Hex(contents).substr(0, 8);
  std::string stem(absl::StripSuffix(fs::path(path).stem().string(), hash).substr(0, 100));
  std::ranges::replace_if(stem, std::not_fn(absl::ascii_isalnum), '_');
  path = absl::StrCat("landfall/scans/", stem, hash, extension);
  if (std::ranges::count(bundle.files(), path, &proto::BundleFile::path) > 0) return;
  proto::BundleFile& file = *bundle.add_files();
  file.set_path(path);
  file.set_contents(std::move(contents));
}

struct ScanKind {
  const char* name;
  std::string_view title;
  const char* extension;
};

// Points `path` into the bundle. The keys that say how to read a scan stay in the experiment, for
// other scans that `--set` may name later. A file that was taken in before ignores them.
absl::Status TakeInScan(const ScanKind& kind, const google::protobuf::Message& request,
                        const config::KeyPath& key, std::string& path, proto::Bundle& bundle) {
  if (FileStartsWith(path, kind.title)) {
    absl::StatusOr<std::string> contents = ReadFile(path, kMaxModelBytes);
    if (!contents.ok()) return key.Error(contents.status().message());
    AddScanFile(*std::move(contents), kind.extension, path, bundle);
    return absl::OkStatus();
  }
  if (std::error_code missing; !fs::is_regular_file(path, missing))
    return key.Error(PrintableText(path) + " is not a file");
  const std::string name = PrintableText(fs::path(path).filename().string());
  const absl::StatusOr<std::string> output = RunScan(kind.name, request);
  if (!output.ok()) return key.Error(absl::StrCat(name, " ", output.status().message()));
  const std::pair<std::string_view, std::string> parts =
      absl::StrSplit(*output, absl::MaxSplits("\n\n", 1));
  bundle.add_repairs(absl::StrCat(name, ": ", parts.first));
  AddScanFile(parts.second, kind.extension, path, bundle);
  return absl::OkStatus();
}

absl::Status TakeInMeshes(int index, proto::Bundle& bundle) {
  proto::SceneObject& object =
      *bundle.mutable_experiment()->mutable_scene()->mutable_objects(index);
  const config::KeyPath key = config::KeyPath{"scene", "objects"} / index;
  if (!object.mesh().empty() && object.size_m_size() > (object.has_unit() ? 0 : 1))
    return (key / "size_m").Error("must be only a mesh's longest side, in place of a `unit`");
  proto::SceneObject request = object;
  for (std::string& path : *object.mutable_mesh()) {
    request.mutable_mesh()->Assign(&path, &path + 1);
    ABSL_RETURN_IF_ERROR(
        TakeInScan({"object", kPartsTitle, ".obj"}, request, key / "mesh", path, bundle));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<proto::Bundle> WithScans(proto::Bundle bundle) {
  proto::Scene& scene = *bundle.mutable_experiment()->mutable_scene();
  for (int i = 0; i < scene.objects_size(); ++i) {
    ABSL_RETURN_IF_ERROR(TakeInMeshes(i, bundle));
  }
  if (!scene.terrain().has_file()) return bundle;
  const config::KeyPath key{"scene", "terrain", "file"};
  if (scene.ground() != "rough")
    return key.Error("needs `scene.ground: rough`, not " + Quoted(scene.ground()));
  proto::Terrain& terrain = *scene.mutable_terrain();
  ABSL_RETURN_IF_ERROR(TakeInScan({"terrain", kGridTitle, ".heights"}, proto::Terrain(terrain), key,
                                  *terrain.mutable_file(), bundle));
  return bundle;
}

}  // namespace landfall::sim
