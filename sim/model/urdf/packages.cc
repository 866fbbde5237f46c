#include "sim/model/urdf/packages.h"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/files.h"
#include "sim/model/urdf/xml.h"

namespace landfall::sim::urdf {
namespace {

namespace fs = std::filesystem;

// These limits end the search of a root that is far larger than a workspace, or that has a loop of
// symbolic links.
constexpr int kWorkspaceDepth = 12;
constexpr size_t kMostFolders = 20'000;

bool Exists(const fs::path& path) {
  std::error_code missing;
  return fs::exists(path, missing);
}

std::vector<std::string> PathsIn(const char* variable) {
  const char* list = std::getenv(variable);
  return absl::StrSplit(list != nullptr ? list : "", ':', absl::SkipEmpty());
}

bool IsIgnored(const fs::path& folder) {
  return folder.filename().string().starts_with('.') || Exists(folder / "CATKIN_IGNORE") ||
         Exists(folder / "COLCON_IGNORE") || Exists(folder / "AMENT_IGNORE");
}

// Finds the packages under `root`, by name. Like ROS, it never looks inside a package, a hidden
// folder or a folder that is marked to be ignored.
std::multimap<std::string, fs::path> PackagesUnder(const fs::path& root, int depth) {
  std::multimap<std::string, fs::path> packages;
  std::deque<std::pair<fs::path, int>> queue = {{root, 0}};
  for (size_t seen = 1; !queue.empty(); queue.pop_front()) {
    const auto& [folder, level] = queue.front();
    if (const std::optional<std::string> name = PackageName(folder)) {
      packages.emplace(*name, folder);
      continue;
    }
    if (level == depth || seen >= kMostFolders) continue;
    std::vector<fs::path> children;
    std::error_code failed;
    for (fs::directory_iterator entry(folder, failed), end; entry != end; entry.increment(failed)) {
      if (entry->is_directory(failed) && !IsIgnored(*entry)) children.push_back(*entry);
    }
    std::ranges::sort(children);
    seen += children.size();
    for (const fs::path& child : children) queue.emplace_back(child, level + 1);
  }
  return packages;
}

}  // namespace

std::optional<std::string> PackageName(const fs::path& folder) {
  if (!Exists(folder / "package.xml")) return std::nullopt;
  const std::string text = ReadFile(folder / "package.xml", size_t{1} << 20).value_or("");
  tinyxml2::XMLDocument document;
  document.Parse(text.data(), text.size());
  const Element* name = Child(document.FirstChildElement("package"), "name");
  if (name == nullptr || name->GetText() == nullptr) return folder.filename().string();
  return std::string(absl::StripAsciiWhitespace(name->GetText()));
}

Packages::Packages(const fs::path& folder) : above_{folder} {
  while (above_.back().has_relative_path()) above_.push_back(above_.back().parent_path());
  for (const std::string& root : PathsIn("ROS_PACKAGE_PATH"))
    roots_.push_back({root, kWorkspaceDepth});
  for (const std::string& prefix : PathsIn("AMENT_PREFIX_PATH"))
    roots_.push_back({fs::path(prefix) / "share"});
  bool holds_package = false;
  for (const fs::path& parent : above_) {
    const bool is_workspace = parent.filename() == "src" || Exists(parent / ".git");
    roots_.push_back({parent, is_workspace ? kWorkspaceDepth : holds_package ? 2 : 0});
    holds_package = Exists(parent / "package.xml");
  }
}

std::optional<fs::path> Packages::Find(const std::string& package, const fs::path& inside) {
  for (const fs::path& parent : above_) {
    if ((parent.filename() == package || PackageName(parent) == package) && Exists(parent / inside))
      return parent / inside;
  }
  for (Root& root : roots_) {
    // An installed package is known by its folder in share/, whatever its package.xml says.
    const fs::path named = root.folder / package;
    if (Exists(named / inside) && (named.parent_path().filename() == "share" ||
                                   PackageName(named).value_or(package) == package))
      return named / inside;
    if (!root.packages) root.packages = PackagesUnder(root.folder, root.depth);
    for (auto [copy, end] = root.packages->equal_range(package); copy != end; ++copy) {
      if (Exists(copy->second / inside)) return copy->second / inside;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> Packages::FindInRenamed(const std::string& package,
                                                const fs::path& inside) const {
  constexpr std::string_view kSuffix = "_description";
  // Three levels reach the package from a URDF in PACKAGE/urdf/VARIANT.
  for (size_t i = 0; i < std::min<size_t>(3, above_.size()); ++i) {
    const std::string name = above_[i].filename().string();
    if (PackageName(above_[i]) || (absl::StrContainsIgnoreCase(name, kSuffix) &&
                                   !absl::StartsWith(name, absl::StripSuffix(package, kSuffix))))
      break;
    if (Exists(above_[i] / inside)) return above_[i] / inside;
  }
  return std::nullopt;
}

}  // namespace landfall::sim::urdf
