#include "sim/model/urdf/mesh_finder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

struct Address {
  // Empty for a plain path.
  std::string package;
  std::string path;
};

Address Split(std::string text) {
  std::ranges::replace(text, '\\', '/');
  std::string_view rest = absl::StripPrefix(text, "file://");
  const bool is_command = absl::ConsumePrefix(&rest, "$(find ");
  if (!is_command && !absl::ConsumePrefix(&rest, "package://") &&
      !absl::ConsumePrefix(&rest, "model://"))
    return {.path = std::string(rest)};
  while (rest.starts_with('/')) rest.remove_prefix(1);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(rest, absl::MaxSplits(is_command ? ')' : '/', 1));
  // Some exporters write package:// before a path that is relative to the URDF.
  if (parts.second.empty() || parts.first.starts_with('.')) return {.path = std::string(rest)};
  return {parts.first, fs::path(parts.second).relative_path()};
}

bool IsFile(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

}  // namespace

MeshFinder::MeshFinder(const fs::path& folder, const Description& robot,
                       const CompilerOptions& options, Repairs& repairs)
    : folder_(folder), options_(options), repairs_(repairs), packages_(folder) {
  for (const Link& link : robot.links) {
    for (const std::vector<Shape>* shapes : {&link.collisions, &link.visuals}) {
      for (const Shape& shape : *shapes) package_names_.insert(Split(shape.mesh).package);
    }
  }
  package_names_.erase("");
}

absl::StatusOr<fs::path> MeshFinder::Find(const std::string& address) {
  const auto [package, path] = Split(address);
  fs::path stripped = folder_ / options_.mesh_folder / fs::path(path).filename();
  if (options_.strips_paths && IsFile(stripped)) return stripped;
  absl::StatusOr<fs::path> found =
      package.empty() ? FindByPath(path) : FindInPackage(package, path);
  if (found.ok() && options_.strips_paths)
    repairs_.Note("a mesh that is not in meshdir was found without strippath", address);
  if (found.ok() || options_.mesh_folder.empty() || !IsFile(stripped)) return found;
  // MuJoCo stripped paths by default until version 3.7, and existing files rely on that.
  repairs_.Note("meshes were found by their bare names, as with strippath, in meshdir",
                options_.mesh_folder);
  return stripped;
}

absl::StatusOr<fs::path> MeshFinder::FindInPackage(const std::string& package,
                                                   const std::string& inside) {
  if (const std::optional<fs::path> file = packages_.Find(package, inside)) return *file;
  if (const std::optional<fs::path> folder = packages_.Folder(package)) {
    return absl::NotFoundError(absl::StrCat(
        "is not in the package ", Quoted(package), " at ", PrintableText(folder->string()),
        "; add a copy of the package that has it to ROS_PACKAGE_PATH"));
  }
  // The URDF's own folder is used only if the meshes name one package. With more, nothing says
  // which of them the folder is.
  if (const std::optional<fs::path> file = packages_.FindInRenamed(package, inside);
      file && package_names_.size() == 1) {
    repairs_.Note("the URDF's own folder was taken for a package that is not found", package);
    return *file;
  }
  return absl::NotFoundError(absl::StrCat(
      "is in the package ", Quoted(package),
      ", which is not found; put it in a folder above the URDF, or in ROS_PACKAGE_PATH"));
}

absl::StatusOr<fs::path> MeshFinder::FindByPath(const fs::path& path) {
  fs::path expected = folder_ / options_.mesh_folder / path;
  if (IsFile(expected)) return expected;
  for (const fs::path& folder : {folder_, folder_.parent_path()}) {
    if (!IsFile(folder / path)) continue;
    repairs_.Note("meshes that are not where their paths lead were found from the folder",
                  folder.filename().string());
    return folder / path;
  }
  // xacro writes the place where a package was installed on its author's machine.
  const std::pair<std::string, std::string> around =
      absl::StrSplit(path.string(), absl::MaxSplits("/share/", 1));
  if (const Address address = Split("package://" + around.second);
      path.is_absolute() && !address.package.empty()) {
    if (const std::optional<fs::path> file = packages_.Find(address.package, address.path)) {
      repairs_.Note("meshes with another machine's paths were found in their package",
                    address.package);
      return *file;
    }
  }
  return absl::NotFoundError(absl::StrCat("is not at ", PrintableText(expected.string()),
                                          "; a path starts from the URDF's folder or its meshdir"));
}

}  // namespace landfall::sim::urdf
